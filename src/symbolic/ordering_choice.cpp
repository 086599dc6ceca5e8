#include "symbolic/ordering_choice.hpp"

#include <algorithm>
#include <future>
#include <vector>

#include "ordering/minimum_degree.hpp"
#include "ordering/nested_dissection.hpp"
#include "symbolic/pairing.hpp"
#include "symbolic/quotient_graph.hpp"

namespace corbel {
namespace {

/// Below this many flops the shape of the tree matters more than their number.
constexpr double significant_flops = 1e8;
/// Above it, a better shape may cost this factor in flops.
constexpr double tolerated_flop_ratio = 1.08;
/// With fewer vertices and edges than this, minimum degree is done sooner than a thread starts
/// and dissection ends, and the tree is a few fronts either way.
constexpr Offset tiny_graph = 1000;
/// With more, serial minimum degree would outlast a parallel dissection.
constexpr Offset large_graph = 200'000;
/// A mesh needs this many vertices before dissection reliably gives it fewer flops.
constexpr Index large_mesh = 20'000;
/// The flops of a dissected square or cube are 1.5 to 3 times the cube of the longest column.
/// From about this ratio, minimum degree can do better by sweeping along the mesh.
constexpr double slender_flop_ratio = 15;
/// In a mesh, the mean square of the degrees is within this factor of their mean's square.
constexpr double mesh_degree_spread = 1.5;

/// Whether degrees are as even as in a mesh, where dissection wins once the graph is large.
bool is_mesh_like(const Graph& graph) {
  double squares = 0;
  for (Index v = 0; v < graph.n; ++v) {
    const auto degree = static_cast<double>(graph.adjacent(v).size());
    squares += degree * degree;
  }
  const auto sum = static_cast<double>(graph.starts.back());
  const bool has_cycles = sum > 2.0 * graph.n;
  return has_cycles && squares * graph.n <= mesh_degree_spread * sum * sum;
}

/// Whether the flops are spread along a chain of like separators, as in a beam or a strip.
bool is_slender(const ColumnCounts& counts) {
  const double widest = 1.0 + *std::max_element(counts.below.begin(), counts.below.end());
  return counts.flops > slender_flop_ratio * widest * widest * widest;
}

/// The caller's order, with the border moved to the end.
Array<Index> given_order(Index n, const AnalysisRequest& request) {
  Array<Index> order(request.permutation.begin(), request.permutation.end());
  if (request.border.empty()) return order;
  std::vector<bool> in_border(n);
  for (const Index v : request.border) in_border[v] = true;
  std::erase_if(order, [&](Index v) { return in_border[v]; });
  order.insert(order.end(), request.border.begin(), request.border.end());
  return order;
}

double flops_of(const Elimination& elimination, const FrontCosts& costs) {
  return elimination.counts.flops * (costs.symmetric ? 1 : 2);
}

Elimination better_of(Elimination a, Elimination b, const FrontCosts& costs) {
  if (flops_of(b, costs) < flops_of(a, costs)) std::swap(a, b);
  const double allowed = std::max(significant_flops, tolerated_flop_ratio * flops_of(a, costs));
  const bool shape_wins = flops_of(b, costs) <= allowed &&
                          predicted_time(b.fronts, costs) < predicted_time(a.fronts, costs);
  return shape_wins ? std::move(b) : std::move(a);
}

}  // namespace

Elimination choose_elimination(const Graph& graph, const AnalysisRequest& request,
                               std::span<const Index> pairs, const FrontCosts& costs, int threads) {
  const auto follow = [&](Ordering ordering, Array<Index> order, int team) {
    wait_for_partners(order, request.partner);
    Elimination result;
    result.ordering = ordering;
    result.tree = elimination_tree(graph, order, static_cast<Index>(request.border.size()), team);
    result.counts = column_counts(graph, result.tree, team);
    result.fronts = amalgamate(result.tree, result.counts.below, pairs, costs, team);
    return result;
  };
  if (request.ordering == Ordering::given) {
    return follow(Ordering::given, given_order(graph.n, request), threads);
  }

  const QuotientGraph quotient(graph, pairs, request.border, threads);
  const Graph& reduced = quotient.graph();
  const auto by_degree = [&](int team) {
    return follow(Ordering::minimum_degree, quotient.expand(minimum_degree(reduced)), team);
  };
  const auto by_dissection = [&] {
    return follow(Ordering::nested_dissection,
                  quotient.expand(nested_dissection(reduced, request.threads)), threads);
  };
  if (request.ordering == Ordering::minimum_degree) return by_degree(threads);
  if (request.ordering == Ordering::nested_dissection) return by_dissection();

  const Offset size = reduced.n + reduced.starts.back();
  if (size < tiny_graph || reduced.neighbours.empty()) return by_degree(threads);
  if (size > large_graph && reduced.n > large_mesh && is_mesh_like(reduced)) {
    Elimination dissected = by_dissection();
    if (flops_of(dissected, costs) < significant_flops || !is_slender(dissected.counts))
      return dissected;
    return better_of(by_degree(threads), std::move(dissected), costs);
  }
  if (request.device != Device::gpu) {
    Elimination quick = by_degree(threads);
    if (flops_of(quick, costs) < significant_flops) return quick;
    return better_of(std::move(quick), by_dissection(), costs);
  }
  // Minimum degree can give a tall tree however little the fill, so a GPU always gets both.
  const auto policy =
      request.threads > 1 ? std::launch::async | std::launch::deferred : std::launch::deferred;
  auto quick = std::async(policy, by_degree, 1);
  Elimination dissected = by_dissection();
  return better_of(quick.get(), std::move(dissected), costs);
}

}  // namespace corbel
