// How one front lies on a range of ranks.
#pragma once

#include "core/types.hpp"

namespace corbel::distribution {

/// The ranks from `first_rank` on, as a grid that is numbered along its rows. Square blocks of a
/// front are dealt over it cyclically, from the place (`source_row`, `source_column`).
struct FrontGrid {
  int first_rank = 0;
  int rows = 1;
  int columns = 1;
  Index block = 1;
  int source_row = 0;
  int source_column = 0;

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
};

}  // namespace corbel::distribution
