// Orders a graph as requested, or in the way that is predicted to serve best.
#pragma once

#include "ordering/graph.hpp"
#include "symbolic/amalgamation.hpp"
#include "symbolic/analysis.hpp"
#include "symbolic/column_counts.hpp"
#include "symbolic/elimination_tree.hpp"
#include "symbolic/time_model.hpp"

namespace corbel {

/// An ordering, followed far enough to know what it costs.
struct Elimination {
  Ordering ordering = Ordering::automatic;
  EliminationTree tree;
  ColumnCounts counts;
  Amalgamation fronts;
};

/// An edge of `graph` must join each row to its partner, and `pairs` holds the mutual ones. The
/// ordering runs on `request.threads`, the rest on `threads`.
Elimination choose_elimination(const Graph& graph, const AnalysisRequest& request,
                               std::span<const Index> pairs, const FrontCosts& costs, int threads);

}  // namespace corbel
