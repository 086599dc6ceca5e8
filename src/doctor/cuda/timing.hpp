// Timing work on the default stream.
#pragma once

#include <functional>

#include "core/stopwatch.hpp"
#include "numeric/cuda/context.hpp"

namespace corbel::doctor {

inline void wait_for_card() { cuda::check(cudaStreamSynchronize(nullptr), "running a probe"); }

/// The mean time of what `enqueue` enqueues, over about `seconds`, after a run to warm up.
inline double mean_seconds(double seconds, const std::function<void()>& enqueue) {
  enqueue();
  wait_for_card();
  const Stopwatch stopwatch;
  double runs = 0;
  // Growing batches make the waits between them negligible.
  for (int batch = 1; runs == 0 || stopwatch.seconds() < seconds; batch += 1 + batch / 4) {
    for (int k = 0; k < batch; ++k) enqueue();
    wait_for_card();
    runs += batch;
  }
  return stopwatch.seconds() / runs;
}

}  // namespace corbel::doctor
