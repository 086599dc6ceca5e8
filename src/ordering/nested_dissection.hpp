// Parallel multilevel nested dissection.
#pragma once

#include "ordering/graph.hpp"

namespace corbel {

/// Returns the vertices in the order of their elimination, which does not depend on `threads`.
/// Called from within a parallel region, it gets only the threads that OpenMP nests.
Array<Index> nested_dissection(const Graph& graph, int threads);

}  // namespace corbel
