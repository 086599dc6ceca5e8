// The elimination tree of a graph in a given order: the parent of column j is the first row of L
// below its diagonal.
#pragma once

#include <span>

#include "ordering/graph.hpp"
#include "symbolic/forest.hpp"

namespace corbel {

/// Columns are numbered in postorder. Those of the border follow, and are not in the forest.
struct EliminationTree {
  Forest forest;
  Array<Index> vertex;  ///< column -> vertex of the graph
  Array<Index> column;  ///< vertex of the graph -> column
};

/// Eliminates all of `order` but its last `border` vertices. Siblings keep their order, so a column
/// that comes just before its parent stays there.
EliminationTree elimination_tree(const Graph& graph, std::span<const Index> order, Index border,
                                 int threads);

}  // namespace corbel
