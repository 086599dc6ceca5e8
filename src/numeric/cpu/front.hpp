// How the CPU stores a front, while it is factored and afterwards.
#pragma once

#include "numeric/cpu/block.hpp"

namespace corbel::cpu {

/// A square update block, as strips of columns. A triangular one keeps only the rows of each strip
/// from its first diagonal entry down.
template <class T>
struct UpdateBlock {
  /// Wide enough for a matrix product at full speed.
  static constexpr Index strip_width = 256;

  T* data = nullptr;
  Index size = 0;
  bool triangular = false;

  /// The first stored row of column j.
  [[nodiscard]] Index top(Index j) const { return triangular ? j - j % strip_width : 0; }
  /// The number of stored entries before column j.
  [[nodiscard]] Offset start(Index j) const {
    const Offset skipped = top(j);
    return skipped * size - skipped * (skipped - strip_width) / 2 +
           (j - skipped) * (size - skipped);
  }
  /// Indexed by row.
  [[nodiscard]] T* column(Index j) const { return data + (start(j) - top(j)); }
  /// The block whose first entry is (i, j). It ends with the strip.
  [[nodiscard]] Block<T> at(Index i, Index j) const { return {column(j) + i, size - top(j)}; }
};

/// The rows of a front are the fully summed ones (those that its children delayed, then its own
/// pivots), followed by its update rows. Elimination gives P F Q = L D U with unit triangles, and
/// leaves the Schur complement in the rest of the fully summed part and in the update block.
template <class T>
struct Front {
  Index order = 0;
  Index summed = 0;
  Index eliminated = 0;

  /// order x summed: the fully summed columns, and then L.
  T* lower = nullptr;
  /// order x summed: the transposed fully summed rows from column `summed` on, and then all of Uᵀ.
  /// Null for a symmetric method.
  T* upper = nullptr;
  /// For each pivot, its diagonal entry of D⁻¹ and the entry below that, which is zero except in
  /// the first column of a 2 x 2 pivot. Both are zero for a dropped pivot.
  T* inverse = nullptr;
  /// The positions of the fully summed rows and columns; one array for a symmetric method.
  Index* rows = nullptr;
  Index* columns = nullptr;

  /// For the parent: the delayed columns from row `eliminated` down, and the delayed rows,
  /// transposed, from column `eliminated` on.
  Block<T> delayed_lower;
  Block<T> delayed_upper;
  UpdateBlock<T> update;

  [[nodiscard]] Index delayed() const { return summed - eliminated; }
  [[nodiscard]] Block<T> lower_block() const { return {lower, order}; }
  [[nodiscard]] Block<T> upper_block() const { return {upper, order}; }
};

}  // namespace corbel::cpu
