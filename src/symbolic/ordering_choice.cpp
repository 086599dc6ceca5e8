#include "symbolic/ordering_choice.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/interruption.hpp"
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
/// With more, it would take many seconds and as much memory again as the pattern, for a gain that
/// is small at best.
constexpr Offset huge_graph = 200'000'000;
/// A mesh needs this many vertices before dissection reliably gives it fewer flops.
constexpr Index large_mesh = 20'000;
/// The flops of a dissected square or cube are 1.5 to 3 times the cube of the longest column.
/// From about this ratio, minimum degree can do better by sweeping along the mesh.
constexpr double slender_flop_ratio = 15;
/// In a mesh, the mean square of the degrees is within this factor of their mean's square.
constexpr double mesh_degree_spread = 1.5;

/// Whether degrees are as even as in a mesh, where dissection wins once the graph is large.
/// Pendant vertices cause no fill, and are not counted.
bool is_mesh_like(const Graph& graph) {
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (Index v = 0; v < graph.n; ++v) {
    const auto degree = static_cast<double>(graph.adjacent(v).size());
    if (degree <= 1) continue;
    count += 1;
    sum += degree;
    squares += degree * degree;
  }
  const bool has_cycles = graph.starts.back() > Offset{2} * graph.n;
  return has_cycles && squares * count <= mesh_degree_spread * sum * sum;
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

class Chooser {
 public:
  Chooser(const Graph& graph, const AnalysisRequest& request, std::span<const Index> pairs,
          const FrontCosts& costs, int threads)
      : graph_(&graph), request_(&request), pairs_(pairs), costs_(costs), threads_(threads) {}

  [[nodiscard]] Elimination choose() const {
    if (request_->ordering == Ordering::given) {
      return shaped(counted(Ordering::given, given_order(graph_->n, *request_)));
    }
    const QuotientGraph quotient(*graph_, pairs_, request_->border, threads_);
    if (request_->ordering == Ordering::minimum_degree) return shaped(by_degree(quotient));
    if (request_->ordering == Ordering::nested_dissection) return shaped(by_dissection(quotient));

    const Graph& reduced = quotient.graph();
    const Offset size = reduced.n + reduced.starts.back();
    if (size < tiny_graph || reduced.neighbours.empty()) return shaped(by_degree(quotient));
    if (size > huge_graph) return shaped(by_dissection(quotient));
    const bool is_large = graph_->n + graph_->starts.back() > large_graph && reduced.n > large_mesh;
    if (is_large && is_mesh_like(reduced)) {
      Elimination dissected = by_dissection(quotient);
      if (flops(dissected) < significant_flops || !is_slender(dissected.counts)) {
        return shaped(std::move(dissected));
      }
      return better_of(by_degree(quotient), std::move(dissected));
    }
    // Minimum degree can give a tall tree however little the fill, so a GPU always gets both.
    if (request_->device == Device::gpu) return better_of_both_at_once(quotient);
    Elimination quick = by_degree(quotient);
    if (flops(quick) < significant_flops) return shaped(std::move(quick));
    return better_of(std::move(quick), by_dissection(quotient));
  }

 private:
  /// Follows an order as far as its flops.
  [[nodiscard]] Elimination counted(Ordering ordering, Array<Index> order) const {
    Interruption::poll();
    wait_for_partners(order, request_->partner);
    Elimination result;
    result.ordering = ordering;
    const auto border = static_cast<Index>(request_->border.size());
    result.tree = elimination_tree(*graph_, order, border, threads_);
    result.counts = column_counts(*graph_, result.tree, threads_);
    return result;
  }

  /// Adds the fronts, unless they are there.
  [[nodiscard]] Elimination shaped(Elimination result) const {
    if (result.fronts.shapes.empty()) {
      result.fronts = amalgamate(result.tree, result.counts.below, pairs_, costs_, threads_);
    }
    return result;
  }

  [[nodiscard]] Elimination by_degree(const QuotientGraph& quotient) const {
    return counted(Ordering::minimum_degree, quotient.expand(minimum_degree(quotient.graph())));
  }

  [[nodiscard]] Elimination by_dissection(const QuotientGraph& quotient) const {
    return counted(Ordering::nested_dissection,
                   quotient.expand(nested_dissection(quotient.graph(), request_->threads)));
  }

  /// One of the dissection's threads runs minimum degree. Threads gain little in following an order
  /// of a small graph, so there each of the two gets one.
  [[nodiscard]] Elimination better_of_both_at_once(const QuotientGraph& quotient) const {
    const Graph& reduced = quotient.graph();
    constexpr std::array orderings{Ordering::minimum_degree, Ordering::nested_dissection};
    std::array<Array<Index>, 2> orders;
    orders[1] =
        nested_dissection(reduced, request_->threads, [&] { orders[0] = minimum_degree(reduced); });
    const bool is_small = graph_->n + graph_->starts.back() <= large_graph;
    const Chooser each(*graph_, *request_, pairs_, costs_, is_small ? 1 : threads_);
    std::array<Elimination, 2> both;
    parallel_for(is_small ? threads_ : 1, 2, 1, [&](int k) {
      both[k] = each.counted(orderings[k], quotient.expand(std::move(orders[k])));
      if (is_small) both[k] = each.shaped(std::move(both[k]));
    });
    return better_of(std::move(both[0]), std::move(both[1]));
  }

  [[nodiscard]] Elimination better_of(Elimination a, Elimination b) const {
    if (flops(b) < flops(a)) std::swap(a, b);
    a = shaped(std::move(a));
    if (flops(b) > std::max(significant_flops, tolerated_flop_ratio * flops(a))) return a;
    b = shaped(std::move(b));
    const bool shape_wins = predicted_time(b.fronts, costs_) < predicted_time(a.fronts, costs_);
    return shape_wins ? std::move(b) : std::move(a);
  }

  [[nodiscard]] double flops(const Elimination& elimination) const {
    return elimination.counts.flops * (costs_.symmetric ? 1 : 2);
  }

  const Graph* graph_;
  const AnalysisRequest* request_;
  std::span<const Index> pairs_;
  FrontCosts costs_;
  int threads_;
};

}  // namespace

Elimination choose_elimination(const Graph& graph, const AnalysisRequest& request,
                               std::span<const Index> pairs, const FrontCosts& costs, int threads) {
  return Chooser(graph, request, pairs, costs, threads).choose();
}

}  // namespace corbel
