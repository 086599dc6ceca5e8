// Recovers L, the exchanges and the pivots from a pivot block that the GPU stored inverted.
#pragma once

#include <vector>

#include "numeric/pivot.hpp"

namespace corbel::cuda {

/// One side's block is G = N L⁻¹ P, where P permutes, L is unit lower triangular, and N is block
/// diagonal with a block for each pivot. The kernels write exact zeros where that form has them, so
/// each row of G reaches the columns of earlier pivots and of its own, and no others.
class RecoveredBlock {
 public:
  /// `g` is column-major, and must last as long as this object is used.
  void recover(const Number* g, Index stride, Index size);

  /// The block's row that step k eliminated.
  [[nodiscard]] Index row_of(Index k) const { return rows_[k]; }
  /// The block of N that starts at step k. It is zero for a dropped pivot.
  [[nodiscard]] PivotMatrix gain(Index k) const;
  /// L, column-major. No pivot may have been dropped.
  [[nodiscard]] std::vector<Number> unit_lower() const;

 private:
  /// Of G Pᵀ.
  [[nodiscard]] Number at(Index i, Index k) const { return g_[Offset{rows_[k]} * stride_ + i]; }

  const Number* g_ = nullptr;
  Index stride_ = 0;
  std::vector<Index> rows_;
  std::vector<bool> starts_pair_;
};

}  // namespace corbel::cuda
