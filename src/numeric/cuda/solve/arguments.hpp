// What the kernel of a sweep is given.
#pragma once

#include "kernels/scalar.cuh"
#include "numeric/cuda/context.hpp"
#include "symbolic/schedule/sweep.hpp"

namespace corbel::cuda {

/// Vectors are interleaved. Every value that one task hands to another announces itself, as
/// kernels/sync.cuh describes: `y` and the inboxes start unpublished, and the forward sweep
/// retracts each entry of `x` that it reads, for the backward sweep to publish.
template <class T>
struct SweepArguments {
  const schedule::SweepFront* fronts{};
  const schedule::SweepTask* tasks{};
  const Index* bundles{};
  /// Of the side that is swept, from SweepFront::first_row on.
  const Index* positions{};
  const Index* inbox_ends{};
  const Index* inbox_slots{};

  const T* factors{};       ///< the side that is swept
  const unsigned* signs{};  ///< null if S = I
  bool conjugate{};

  int count{};
  T* x{};  ///< by position
  T* y{};  ///< in the order of elimination
  T* inboxes{};
  unsigned* ticket{};  ///< starts one short of zero, so that the same fill resets it
  unsigned* abort{};
};

enum class Direction { forward, backward };

template <class T>
void launch_sweep(Context& context, Direction direction, const SweepArguments<T>& arguments,
                  std::size_t tasks);

}  // namespace corbel::cuda
