#include "core/interruption.hpp"

#include <corbel/error.hpp>

#include <utility>

namespace corbel {
namespace {

/// Far below what a person notices, and far above the cost of taking an interpreter's lock.
constexpr std::chrono::milliseconds question_interval{10};

thread_local Interruption* of_this_thread = nullptr;

}  // namespace

Interruption::Scope::Scope(Interruption* interruption) noexcept
    : previous_(std::exchange(of_this_thread, interruption)) {}

Interruption::Scope::~Scope() { of_this_thread = previous_; }

Interruption* Interruption::current() noexcept { return of_this_thread; }

void Interruption::listen() noexcept {
  if (of_this_thread != nullptr) of_this_thread->ask(false);
}

void Interruption::poll() {
  if (of_this_thread == nullptr) return;
  of_this_thread->ask(false);
  of_this_thread->throw_if_stopped();
}

void Interruption::poll_now() {
  if (of_this_thread == nullptr) return;
  of_this_thread->ask(true);
  of_this_thread->throw_if_stopped();
}

void Interruption::ask(bool at_once) noexcept {
  if (std::this_thread::get_id() != caller_ || stopped_) return;
  if (!at_once && Clock::now() < next_question_) return;
  try {
    if (should_stop_()) {
      throw InterruptedError(
          "the work was interrupted at the caller's request; call again to redo it");
    }
  } catch (...) {
    reason_ = std::current_exception();
    stopped_ = true;
  }
  if (!at_once) next_question_ = Clock::now() + question_interval;
}

void Interruption::throw_if_stopped() const {
  if (stopped_) std::rethrow_exception(reason_);
}

}  // namespace corbel
