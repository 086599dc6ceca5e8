// Lets long work on the host notice that the caller wants it to stop.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <thread>

namespace corbel {

/// The caller's question during one call. Only the thread that made this object asks it, as Python
/// requires, and the threads that work for that one learn the answer.
class Interruption {
 public:
  explicit Interruption(const std::function<bool()>& should_stop) : should_stop_(should_stop) {}

  /// Makes an interruption, or null for none, that of the present thread while it lives.
  class Scope {
   public:
    explicit Scope(Interruption* interruption) noexcept;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Interruption* previous_;
  };

  [[nodiscard]] static Interruption* current() noexcept;

  /// Asks, if this thread may and has not lately. For work that must not throw.
  static void listen() noexcept;
  /// Listens, and throws InterruptedError, or what the question threw, once the work is to stop.
  static void poll();
  /// Polls, however lately the question was asked.
  static void poll_now();

 private:
  using Clock = std::chrono::steady_clock;

  void ask(bool at_once) noexcept;
  void throw_if_stopped() const;

  const std::function<bool()>& should_stop_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_question_;
  std::exception_ptr reason_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace corbel
