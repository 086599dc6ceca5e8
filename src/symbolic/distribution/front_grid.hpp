// How one front lies on a range of ranks.
#pragma once

#include <algorithm>

#include "core/types.hpp"

namespace corbel::distribution {

/// The least order of a block of a top front.
inline constexpr Index least_block = 32;

/// The ranks from `first_rank` on, as a grid that is numbered along its rows. Square blocks of a
/// front are dealt over it cyclically, from the place (`source_row`, `source_column`).
struct FrontGrid {
  int first_rank = 0;
  int rows = 1;
  int columns = 1;
  Index block = 1;
  int source_row = 0;
  int source_column = 0;
  int first_corner = 0;  ///< see `corner_member`

  [[nodiscard]] int size() const { return rows * columns; }
  [[nodiscard]] bool contains(int rank) const {
    return rank >= first_rank && rank < first_rank + size();
  }
  /// The rank that holds entry (i, j) of the front.
  [[nodiscard]] int owner(Index i, Index j) const {
    return first_rank + (i / block + source_row) % rows * columns +
           (j / block + source_column) % columns;
  }
  /// The rank that holds the front's pivot rows of a vector.
  [[nodiscard]] int leader() const { return owner(0, 0); }

  /// The most pivots in one step of the elimination.
  [[nodiscard]] Index panel_width() const { return std::max(2 * block, 128); }
  /// The same for LU, whose pivots one rank seeks in whole columns. Those should not outweigh its
  /// own part of a front of this order.
  [[nodiscard]] Index search_width(Index order) const {
    return rows == 1 ? panel_width() : std::clamp(order / size(), 64, panel_width());
  }
  /// Update blocks are kept in strips of this many columns. A rank's columns of a strip make one
  /// matrix product, which is slow if much narrower than 256.
  [[nodiscard]] Index update_strip_width() const { return block * columns * (block < 256 ? 2 : 1); }
  /// The same for factors. A strip spans the grid's columns, so that all ranks share its product,
  /// unless that would leave one rank too large a corner.
  [[nodiscard]] Index factor_strip_width() const {
    constexpr Index widest_corner = 1024;
    return std::max(block, std::min(block * std::max(columns, 2), widest_corner));
  }
  /// Which of the grid's ranks, counted from 0, keeps the diagonal block of a strip of factors.
  [[nodiscard]] int corner_member(Index strip) const { return (first_corner + strip) % size(); }
};

/// A front's memory is kept as its factors unless they fill less than this share of it.
inline constexpr double least_fill = 0.9;

}  // namespace corbel::distribution
