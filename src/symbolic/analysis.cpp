#include "symbolic/analysis.hpp"

#include <algorithm>
#include <optional>

#include "core/interruption.hpp"
#include "core/log.hpp"
#include "core/stopwatch.hpp"
#include "symbolic/column_counts.hpp"
#include "symbolic/elimination_tree.hpp"
#include "symbolic/front_maps.hpp"
#include "symbolic/front_tree.hpp"
#include "symbolic/matrix_graph.hpp"
#include "symbolic/numbering.hpp"
#include "symbolic/ordering_choice.hpp"
#include "symbolic/pairing.hpp"
#include "symbolic/request_check.hpp"
#include "symbolic/sibling_merging.hpp"
#include "symbolic/summing_fronts.hpp"
#include "symbolic/time_model.hpp"

namespace corbel {
namespace {

/// A matrix with fewer rows and entries than this is analysed in about a millisecond by one thread.
constexpr Offset parallel_size = 50'000;

/// Fills in all of `analysis` that does not concern single entries of A.
void build_fronts(const Graph& graph, const AnalysisRequest& request, Analysis& analysis,
                  int threads) {
  Structure& structure = analysis.structure;
  const bool for_gpu = request.device == Device::gpu;
  const FrontCosts costs{
      .model = for_gpu ? gpu_time_model.shared_by(request.companions) : cpu_time_model,
      .symmetric = request.symmetric,
      .share_per_pivot = 1.0 / std::max(1, structure.n - structure.border)};
  std::optional<Graph> joined;
  if (!joins_partners(graph, request.partner)) {
    joined = with_partners_joined(graph, request.partner);
  }
  const Graph& padded = joined ? *joined : graph;

  const Array<Index> pairs = mutual_partners(request.partner);
  Elimination chosen = choose_elimination(padded, request, pairs, costs, threads);
  Interruption::poll();
  FrontTree tree = front_tree(padded, chosen.tree, chosen.fronts, threads);
  if (for_gpu) {
    merge_siblings(tree, costs, threads);
    add_summing_fronts(tree, structure.n);
  }
  const bool same_fill = number_fronts(tree, chosen.fronts, chosen.tree, pairs, structure, threads);
  if (joined || !same_fill) {
    const auto exact = elimination_tree(graph, structure.column_order, structure.border, threads);
    chosen.counts = column_counts(graph, exact, threads);
  }
  analysis.ordering = chosen.ordering;
  structure.factor_nonzeros = chosen.counts.nonzeros;
  structure.cholesky_flops = chosen.counts.flops;
}

}  // namespace

Analysis analyse_pattern(const Pattern& pattern, const AnalysisRequest& request) {
  const AnalysisRequest checked = checked_request(pattern.n, request);
  const int threads = pattern.n + pattern.size() < parallel_size ? 1 : checked.threads;
  const MatchedPattern matrix{&pattern, checked.row_of_column, checked.mirrored};
  const Stopwatch stopwatch;
  MatrixGraph graph = graph_of(matrix, threads);
  const double graph_done = stopwatch.seconds();

  Analysis analysis;
  Structure& structure = analysis.structure;
  structure.n = pattern.n;
  structure.border = static_cast<Index>(checked.border.size());
  structure.symmetric = checked.symmetric;
  build_fronts(graph.graph, checked, analysis, threads);
  const double fronts_done = stopwatch.seconds();
  structure.row_order.resize(pattern.n);
  parallel_for(threads, pattern.n, light_grain, [&](Index k) {
    structure.row_order[k] = matrix.source_row(structure.column_order[k]);
  });
  // The maps are the largest arrays, and read a symmetric pattern's edges from the pattern itself.
  if (graph.mirrored) graph.graph = {};
  Interruption::poll();
  map_updates(structure, threads);
  map_entries(matrix, graph, structure, threads);
  log_line(LogLevel::phase, "analysis: graph {:.3g} s, ordering and fronts {:.3g} s, maps {:.3g} s",
           graph_done, fronts_done - graph_done, stopwatch.seconds() - fronts_done);
  return analysis;
}

}  // namespace corbel
