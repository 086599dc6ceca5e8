// A subtree's factors on the GPU.
#pragma once

#include <memory>

#include "numeric/cuda/context.hpp"
#include "numeric/factors.hpp"
#include "symbolic/schedule/sweep.hpp"
#include "symbolic/schedule/tasks.hpp"

namespace corbel::cuda {

/// Sweeps take this many vectors at a time.
inline constexpr int sweep_width = 16;

/// The sizes at which a schedule changes its ways. Tests lower them to get there on small matrices.
struct ScheduleLimits {
  Offset unshared_arena_bytes = schedule::default_unshared_arena_bytes;
  Index crowd = schedule::default_crowd;
  /// Unlike the others, this changes the order of some sums.
  Index sweep_crowd = schedule::default_sweep_crowd;
};

struct Tally;

template <class T>
class EnqueuedFactors : public Factors<T> {
 public:
  /// As `factor` with local pivoting, but only enqueues. The tally is in device memory.
  virtual const Tally* enqueue(const T* entries, const FactorRequest& request) = 0;
};

/// Of a tally in host memory, for factors whose real type is R. Throws if the kernels stalled.
template <class R>
FactorSummary summarize(const Tally& tally, Method method, Pivoting pivoting);

/// Builds the schedule and uploads it; the factors themselves are allocated by the first `factor`.
/// That waits for the stream once, at its end. Sweeps only enqueue, and take at most `sweep_width`
/// vectors.
template <class T>
std::unique_ptr<EnqueuedFactors<T>> make_factors(Context& context,
                                                 std::shared_ptr<const Structure> structure,
                                                 const ScheduleLimits& limits = {});

}  // namespace corbel::cuda
