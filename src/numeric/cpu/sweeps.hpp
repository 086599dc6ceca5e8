// Forward and backward substitution over the assembly tree.
#pragma once

#include <span>
#include <vector>

#include "numeric/cpu/front.hpp"
#include "numeric/cpu/memory.hpp"
#include "numeric/cpu/schedule.hpp"
#include "numeric/factors.hpp"

namespace corbel::cpu {

/// Factors::forward and Factors::backward, with the workspace that they keep. Like factorization,
/// the forward sweep passes sums from child to parent, so no two threads write to one row.
template <class T>
class Sweeps {
 public:
  Sweeps(const Structure& structure, const Schedule& schedule, MemoryBudget& budget);

  void forward(std::span<const Front<T>> fronts, Method method, Operation operation, T* x,
               int count);
  void backward(std::span<const Front<T>> fronts, Method method, Operation operation, T* x,
                int count);

 private:
  /// Returns the values that each lane has in `front_vectors_`.
  Offset reserve_front_vectors(std::span<const Front<T>> fronts, int count);
  void conjugate_all(T* x, int count) const;

  const Structure& structure_;
  const Schedule& schedule_;
  MemoryBudget& budget_;
  BlockLayout layout_;
  Buffer<T> passed_;         ///< forward: the sums for each parent; backward: a copy of x
  Buffer<T> displaced_;      ///< LU: what `forward` left where the caller puts postponed unknowns
  Buffer<T> front_vectors_;  ///< for each lane, the rows of x that its front works on
};

}  // namespace corbel::cpu
