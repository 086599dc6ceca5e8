// From columns to fronts: supernodes, each merged into its parent where that saves time.
#pragma once

#include <span>

#include "symbolic/elimination_tree.hpp"
#include "symbolic/time_model.hpp"

namespace corbel {

/// Fronts whose pivots are a connected part of the elimination tree.
struct Amalgamation {
  Forest forest;
  Array<FrontShape> shapes;
  Array<Index> column_starts{0};  ///< front -> its range in `columns`
  Array<Index> columns;           ///< ascending for each front

  [[nodiscard]] std::span<const Index> pivots(Index f) const {
    return {columns.data() + column_starts[f], columns.data() + column_starts[f + 1]};
  }
};

/// `below` holds the column counts. Partners, which must be child and parent, share a front.
Amalgamation amalgamate(const EliminationTree& tree, std::span<const Index> below,
                        std::span<const Index> partner, const FrontCosts& costs, int threads);

/// The work of all fronts plus the latency of the longest path, in nanoseconds.
double predicted_time(const Amalgamation& fronts, const FrontCosts& costs);

}  // namespace corbel
