// The assembly tree while it can still be reshaped: linked fronts, with their update rows.
#pragma once

#include <span>
#include <vector>

#include "ordering/graph.hpp"
#include "symbolic/amalgamation.hpp"

namespace corbel {

/// Front f starts as front f of an Amalgamation. Rows are columns of the elimination tree.
struct FrontTree {
  struct Front {
    FrontShape shape;
    Index first_child = none;
    Index next_sibling = none;
    Index next_merged = none;  ///< a former sibling whose pivots follow this one's
    const Index* row_data = nullptr;

    /// The update rows, ascending.
    [[nodiscard]] std::span<const Index> rows() const {
      return {row_data, static_cast<std::size_t>(shape.updates)};
    }
  };

  Array<Front> fronts;
  /// Stands above all the roots. It has no pivots, and the border as its rows.
  Index top = none;
  /// What the fronts' rows point into.
  std::vector<Array<Index>> row_storage;

  /// Replaces the contents of `children`.
  void list_children(Index f, std::vector<Index>& children) const;
  void set_children(Index f, std::span<const Index> children);
  /// Orders siblings so that neighbours tend to share rows.
  void sort_by_rows(std::span<Index> siblings) const;
};

/// Finds the update rows of each front: those of its pivots and its children, above its pivots.
FrontTree front_tree(const Graph& graph, const EliminationTree& tree, const Amalgamation& fronts,
                     int threads);

}  // namespace corbel
