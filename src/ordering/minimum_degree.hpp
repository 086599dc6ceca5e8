// Approximate minimum degree ordering.
#pragma once

#include "ordering/graph.hpp"

namespace corbel {

/// Returns the vertices in the order of their elimination.
Array<Index> minimum_degree(const Graph& graph);

}  // namespace corbel
