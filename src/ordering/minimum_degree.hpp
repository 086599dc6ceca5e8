// Approximate minimum degree ordering.
#pragma once

#include "ordering/graph.hpp"

namespace corbel {

/// Returns the vertices in the order of their elimination. An edge takes time and memory in
/// proportion to the product of its ends' weights.
Array<Index> minimum_degree(const Graph& graph);

}  // namespace corbel
