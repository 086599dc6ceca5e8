#include "symbolic/ordering_choice.hpp"

#include <algorithm>
#include <future>
#include <vector>

#include "ordering/minimum_degree.hpp"
#include "ordering/nested_dissection.hpp"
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
constexpr Offset large_graph = 400'000;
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

/// The caller's order, with the border moved to the end and each pair to its later member's place.
Array<Index> given_order(Index n, const AnalysisRequest& request) {
  std::vector<bool> in_border(n);
  for (const Index v : request.border) in_border[v] = true;
  std::vector<bool> seen(n);
  Array<Index> order;
  order.reserve(n);
  for (const Index v : request.permutation) {
    if (in_border[v]) continue;
    seen[v] = true;
    const Index partner = request.partner.empty() ? none : request.partner[v];
    if (partner != none && !seen[partner]) continue;
    if (partner != none) order.push_back(partner);
    order.push_back(v);
  }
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
                               const FrontCosts& costs, int threads) {
  const auto follow = [&](Ordering ordering, const Array<Index>& order, int team) {
    Elimination result;
    result.ordering = ordering;
    result.tree = elimination_tree(graph, order, static_cast<Index>(request.border.size()), team);
    result.counts = column_counts(graph, result.tree, team);
    result.fronts = amalgamate(result.tree, result.counts.below, request.partner, costs, team);
    return result;
  };
  if (request.ordering == Ordering::given) {
    return follow(Ordering::given, given_order(graph.n, request), threads);
  }

  const QuotientGraph quotient(graph, request.partner, request.border, threads);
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
  if (size > large_graph && is_mesh_like(reduced)) return by_dissection();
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
