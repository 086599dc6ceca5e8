// The immutable half of a plan: the order of elimination, the assembly tree, and its maps.
#pragma once

#include <span>

#include "core/offset_array.hpp"
#include "core/types.hpp"

namespace corbel {

/// The place of an entry of A in its front's dense matrix.
struct FrontEntry {
  Index row;
  Index column;
};

/// A multifrontal factorization of C = A(row_order, column_order), on the pattern of C + Cᵀ. A
/// *position* is a row and column of C. Front f is a dense square matrix whose local rows are its
/// pivots (consecutive positions) followed by its update rows. Eliminating the pivots leaves the
/// update block, which is added into the parent. Fronts are in postorder, so a subtree is a range
/// of fronts and of positions. A front may have no pivots: it only sums its children.
///
/// The last `border` positions are not eliminated. If there are any, the last front is the only
/// root, has no pivots and has them as its update rows, so its update block is the Schur
/// complement. That is how a subtree of a larger problem is described.
struct Structure {
  Index n = 0;
  Index border = 0;
  /// Whether fronts hold their lower triangle alone. Then the two orders are the same.
  bool symmetric = true;

  Array<Index> row_order;     ///< position -> row of A
  Array<Index> column_order;  ///< position -> column of A

  Array<Index> pivot_starts{0};  ///< front -> position of its first pivot; one more at the end
  Array<Index> parent;           ///< front -> front, or `none`
  Array<Index> child_starts{0};  ///< front -> its range in `child_list`
  Array<Index> child_list;       ///< ascending for each front

  Array<Offset> update_starts{0};  ///< front -> its range in the next two
  Array<Index> update_positions;   ///< ascending for each front
  Array<Index> update_in_parent;   ///< the local row in the parent, so ascending too

  /// Entry (i, j) of C belongs to position min(i, j), and so to the front that has that pivot (the
  /// last front, for the border). A symmetric structure takes only entries with i >= j.
  Array<Offset> entry_starts{0};  ///< position -> its range in `entries`; one more at the end
  Array<FrontEntry> entries;      ///< in no particular order within a position
  OffsetArray slots;              ///< entry of A in pattern order -> index in `entries`, or `none`

  /// Exact for the ordering, without padding: the sum of L's column counts, and of their squares.
  Offset factor_nonzeros = 0;
  double cholesky_flops = 0;

  [[nodiscard]] Index fronts() const { return static_cast<Index>(parent.size()); }
  [[nodiscard]] Index pivots(Index f) const { return pivot_starts[f + 1] - pivot_starts[f]; }
  [[nodiscard]] Index updates(Index f) const {
    return static_cast<Index>(update_starts[f + 1] - update_starts[f]);
  }
  [[nodiscard]] std::span<const Index> children(Index f) const {
    return {child_list.data() + child_starts[f], child_list.data() + child_starts[f + 1]};
  }
  [[nodiscard]] std::span<const Index> update_rows(Index f) const {
    return {update_positions.data() + update_starts[f], static_cast<std::size_t>(updates(f))};
  }
  [[nodiscard]] std::span<const Index> rows_in_parent(Index f) const {
    return {update_in_parent.data() + update_starts[f], static_cast<std::size_t>(updates(f))};
  }
  /// One past the last position whose entries front f assembles.
  [[nodiscard]] Index entry_end(Index f) const {
    return f + 1 == fronts() ? n : pivot_starts[f + 1];
  }
};

}  // namespace corbel
