// Where things go in a front: the update rows of its children, and the entries of A.
#pragma once

#include "symbolic/matrix_graph.hpp"
#include "symbolic/structure.hpp"

namespace corbel {

/// Fills in `update_in_parent`.
void map_updates(Structure& structure, int threads);

/// Fills in `entry_starts`, `entries` and `slots`.
void map_entries(const MatchedPattern& matrix, const MatrixGraph& graph, Structure& structure,
                 int threads);

}  // namespace corbel
