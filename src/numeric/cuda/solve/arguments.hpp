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
  const schedule::SweepFront* low_fronts{};
  Index low_front_count{};
  const schedule::SweepTask* tasks{};
  Index task_count{};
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
  /// A counter for each of the two launches. They start one short of zero, so that the same fill
  /// resets them.
  unsigned* tickets{};
  unsigned* abort{};
  /// Whether the card has the shared memory to fetch a pivot block ahead of time.
  bool holds_pivot_block{};
};

enum class Direction { forward, backward };

template <class T>
void launch_sweep(Context& context, Direction direction, const SweepArguments<T>& arguments);

}  // namespace corbel::cuda
