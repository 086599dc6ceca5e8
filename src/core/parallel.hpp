// OpenMP loops that let exceptions out and leave the caller's thread settings alone.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>

#include <omp.h>

#include "core/types.hpp"

namespace corbel {

/// Carries the first exception out of a parallel region, which none may cross.
class FirstError {
 public:
  /// Runs `work`, unless earlier work has failed.
  template <class Work>
  void guard(Work&& work) noexcept {
    if (failed()) return;
    try {
      work();
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  [[nodiscard]] bool failed() const { return failed_.load(std::memory_order_relaxed); }

  /// Call after the region has ended.
  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
};

/// Calls `body(begin, end, thread)` on consecutive chunks of [0, count), each `grain` long but the
/// last. The chunks do not depend on `threads`; `thread` is below it, and indexes workspace.
template <class Body>
void parallel_chunks(int threads, Offset count, Offset grain, Body&& body) {
  const Offset chunks = (count + grain - 1) / grain;
  const auto run = [&](Offset chunk, int thread) {
    body(chunk * grain, std::min(count, (chunk + 1) * grain), thread);
  };
  if (threads <= 1 || chunks <= 1) {
    for (Offset chunk = 0; chunk < chunks; ++chunk) run(chunk, 0);
    return;
  }
  FirstError error;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (Offset chunk = 0; chunk < chunks; ++chunk) {
    error.guard([&] { run(chunk, omp_get_thread_num()); });
  }
  error.rethrow();
}

/// Calls `body(i)` for each i in [0, count), `grain` at a time.
template <class I, class Body>
void parallel_for(int threads, I count, Offset grain, Body&& body) {
  parallel_chunks(threads, count, grain, [&](Offset begin, Offset end, int /*thread*/) {
    for (Offset i = begin; i < end; ++i) body(static_cast<I>(i));
  });
}

}  // namespace corbel
