// Parallel multilevel nested dissection.
#pragma once

#include <functional>

#include "ordering/graph.hpp"

namespace corbel {

/// Returns the vertices in the order of their elimination, which does not depend on `threads`.
/// Called from within a parallel region, it gets only the threads that OpenMP nests.
/// If there is an `aside`, one of the threads calls it before it joins in.
Array<Index> nested_dissection(const Graph& graph, int threads,
                               const std::function<void()>& aside = {});

}  // namespace corbel
