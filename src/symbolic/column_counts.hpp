// The number of entries in each column of L, in time near that of reading the graph.
#pragma once

#include "ordering/graph.hpp"
#include "symbolic/elimination_tree.hpp"

namespace corbel {

struct ColumnCounts {
  Array<Index> below;   ///< column -> its entries below the diagonal, the border's rows included
  Offset nonzeros = 0;  ///< the sum of the counts with the diagonal
  double flops = 0;     ///< the sum of their squares
};

ColumnCounts column_counts(const Graph& graph, const EliminationTree& tree, int threads);

}  // namespace corbel
