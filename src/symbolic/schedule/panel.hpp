// How a GPU stores a front's factors and its update block. Kernels share these formulas.
//
// The factors are C = X₀ S X₁ᵀ, with S a diagonal of signs. X₁ is X₀ or its conjugate for the
// symmetric methods, which store one *side*; LU stores two of the same shape. Each diagonal block
// of a side is stored inverted, with its pivoting folded in, so nothing outside the block sees it.
#pragma once

#include <algorithm>

#include "core/types.hpp"

namespace corbel::schedule {

/// The width of a block column, and the height of a row block.
inline constexpr Index block_size = 64;

constexpr Index blocks_for(Index count) { return (count + block_size - 1) / block_size; }

template <class I>
constexpr I round_up(I value, I multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// One side of one front: a trapezoid of column-major block columns, each from its diagonal block
/// down. Row blocks are numbered through the pivots, and then through the update rows.
struct Panel {
  Offset start = 0;
  Index pivots = 0;
  Index updates = 0;
  Index update_row = 0;  ///< the stored row of the first update row: `pivots`, rounded up
  Index height = 0;      ///< the stored rows of the first block column

  [[nodiscard]] constexpr Index rows() const { return pivots + updates; }
  [[nodiscard]] constexpr Index pivot_blocks() const { return blocks_for(pivots); }
  [[nodiscard]] constexpr Index row_blocks() const { return pivot_blocks() + blocks_for(updates); }

  /// The front's local row at which a row block starts; `rows()` for the one past the last.
  [[nodiscard]] constexpr Index first_row(Index block) const {
    const Index update_block = block - pivot_blocks();
    return update_block < 0 ? block * block_size
                            : pivots + std::min(updates, update_block * block_size);
  }
  [[nodiscard]] constexpr Index block_rows(Index block) const {
    return first_row(block + 1) - first_row(block);
  }
  [[nodiscard]] constexpr Index stored_row(Index block) const {
    const Index update_block = block - pivot_blocks();
    return update_block < 0 ? block * block_size : update_row + update_block * block_size;
  }

  /// Elements from one column to the next in a block column.
  [[nodiscard]] constexpr Index stride(Index column_block) const {
    return height - column_block * block_size;
  }
  /// Where stored row 0 of a block column's first column would be.
  [[nodiscard]] constexpr Offset origin(Index column_block) const {
    const Offset k = column_block;
    return start + k * block_size * (height - 1 - (k - 1) * (block_size / 2));
  }
  [[nodiscard]] constexpr Offset tile(Index row_block, Index column_block) const {
    return origin(column_block) + stored_row(row_block);
  }
  [[nodiscard]] constexpr Offset end() const {
    if (pivots == 0) return start;
    const Index last = pivot_blocks() - 1;
    return tile(last, last) + Offset{block_rows(last)} * stride(last);
  }
};

/// An update block of order q is a lower triangle a side, packed by columns. LU's second side is
/// the transposed upper triangle, whose diagonal is not used.
constexpr Offset triangle_size(Index q) { return Offset{q} * (q + 1) / 2; }

/// Entry (i, j) of such a triangle is at `triangle_column(q, j) + i`.
constexpr Offset triangle_column(Index q, Index j) { return Offset{j} * q - triangle_size(j); }

}  // namespace corbel::schedule
