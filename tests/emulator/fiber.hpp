// Stacks that one host thread switches between, with AddressSanitizer kept informed.
#pragma once

#include <cstddef>

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/stack_context.hpp>

#if defined(__SANITIZE_ADDRESS__)
#define CORBEL_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define CORBEL_ADDRESS_SANITIZER
#endif
#endif

#ifdef CORBEL_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace corbel::emulator {

/// Built on Boost's bare context switch, because its `fiber` class supports the sanitizers only
/// through ucontext, which makes a system call at every switch.
class Fiber {
 public:
  /// The host thread's own stack.
  Fiber() = default;
  /// A new stack, on which `body` starts at the first switch to it and never returns. Fibers with
  /// different `color` keep their busiest frames in different cache sets.
  Fiber(void (*body)(), std::size_t color);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  /// Call on the running fiber. Returns when some fiber switches back to it.
  void switch_to(Fiber& next) {
    next.resumer_ = this;
#ifdef CORBEL_ADDRESS_SANITIZER
    __sanitizer_start_switch_fiber(&fake_stack_, next.bottom_, next.size_);
#endif
    arrive(boost::context::detail::jump_fcontext(next.context_, &next).fctx);
  }

 private:
  static void enter(boost::context::detail::transfer_t transfer);

  void arrive(boost::context::detail::fcontext_t left) {
    resumer_->context_ = left;
#ifdef CORBEL_ADDRESS_SANITIZER
    __sanitizer_finish_switch_fiber(fake_stack_, &resumer_->bottom_, &resumer_->size_);
#endif
  }

  boost::context::detail::fcontext_t context_ = nullptr;
  Fiber* resumer_ = nullptr;
  void (*body_)() = nullptr;
  boost::context::stack_context stack_;
  [[maybe_unused]] const void* bottom_ = nullptr;
  [[maybe_unused]] std::size_t size_ = 0;
  [[maybe_unused]] void* fake_stack_ = nullptr;
};

}  // namespace corbel::emulator
