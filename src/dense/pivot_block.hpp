// L D op(L) of a small symmetric or Hermitian block on the host, with Bunch and Parlett's complete
// pivoting, which keeps every multiplier below 2.79.
#pragma once

#include <vector>

#include "dense/matrix.hpp"

namespace corbel::cyclic {

/// The arrays are `size` x `size` and column-major, in the new order.
struct PivotBlock {
  Index size = 0;
  /// The columns that were eliminated before all that remained was tiny.
  Index rank = 0;
  std::vector<Index> order;
  std::vector<Number> reordered;  ///< the block itself
  std::vector<Number> l;
  std::vector<Number> d;
  std::vector<Number> d_inverse;

  [[nodiscard]] Index at(Index i, Index j) const { return i + j * size; }
  [[nodiscard]] bool starts_pair(Index j) const { return j + 1 < size && d[at(j + 1, j)] != 0.0; }
};

/// Reads the lower triangle. A block with NaN or infinity gets rank 0.
PivotBlock factor_pivot_block(std::vector<Number> a, Index size, Operation symmetry, double tiny);

}  // namespace corbel::cyclic
