// Splits the graph by vertex separators, recursively, and orders each separator after its sides.
#include "ordering/nested_dissection.hpp"

#include <algorithm>
#include <bit>
#include <new>
#include <optional>

#include <fmt/core.h>

#include "corbel/error.hpp"
#include "ordering/dissection/leaf_ordering.hpp"
#include "ordering/dissection/parts.hpp"
#include "ordering/dissection/reduction.hpp"
#include "ordering/dissection/strategy.hpp"
#include "ordering/minimum_degree.hpp"

namespace corbel {
namespace dissection {
namespace {

/// Smaller parts are not worth a task.
constexpr Index smallest_task = 256;

class Dissection {
 public:
  Dissection(const Subgraph& graph, Team& team)
      : graph_(graph), team_(&team), store_(graph, team), order_(graph.n) {}

  void start() { dissect(store_.root(), {}); }

  /// Complete once the team's tasks have ended.
  [[nodiscard]] std::span<const Index> order() const { return order_; }

 private:
  void dissect(const Part& part, Heritage heritage) {
    Interruption::poll();
    if (part.graph.n <= largest_leaf) {
      order_leaf(graph_, part.labels, std::span(order_).subspan(part.first), *team_);
      return;
    }
    std::array<Part, 2> children;
    {
      Scratch scratch(*team_);
      const Separator separator = separate(part, graph_.n, heritage, *team_, scratch);
      if (separator.weights[left] == 0 || separator.weights[right] == 0 || is_too_deep(part)) {
        order_undivided(part);
        return;
      }
      if (heritage.surveyed) heritage.parent_separator = separator.weights[middle];
      children = store_.split(part, separator, heritage.needs_distances(), order_, *team_);
    }
    for (const Side side : {left, right}) {
      Heritage handed_on = heritage;
      handed_on.seed = derive_seed(heritage.seed, side);
      if (children[side].graph.n < smallest_task) {
        dissect(children[side], handed_on);
      } else {
        team_->spawn([this, child = children[side], handed_on] { dissect(child, handed_on); });
      }
    }
  }

  /// Bounds the work on graphs that have only lopsided separators.
  [[nodiscard]] bool is_too_deep(const Part& part) const {
    constexpr Index slack = 3;
    return part.depth > slack * static_cast<Index>(std::bit_width(static_cast<unsigned>(graph_.n)));
  }

  void order_undivided(const Part& part) {
    Graph graph;
    graph.n = part.graph.n;
    graph.neighbours.reserve(part.graph.edges);
    for (Index v = 0; v < graph.n; ++v) {
      const auto adjacent = part.graph.adjacent(v);
      graph.neighbours.insert(graph.neighbours.end(), adjacent.begin(), adjacent.end());
      graph.starts.push_back(std::ssize(graph.neighbours));
    }
    std::ranges::transform(minimum_degree(graph), order_.begin() + part.first,
                           [&](Index v) { return part.labels[v]; });
  }

  Subgraph graph_;
  Team* team_;
  PartStore store_;
  Array<Index> order_;
};

}  // namespace
}  // namespace dissection

Array<Index> nested_dissection(const Graph& graph, int threads,
                               const std::function<void()>& aside) try {
  dissection::Team team(graph.n < dissection::smallest_task ? 1 : threads);
  std::optional<dissection::Reduction> reduction;
  std::optional<dissection::Dissection> dissection;
  team.run(
      [&] {
        reduction.emplace(graph, team);
        dissection.emplace(reduction->core(), team).start();
      },
      aside);
  return reduction->expand(dissection->order(), threads);
} catch (const std::bad_alloc&) {
  throw MemoryError(fmt::format(
      "host memory ran out in the nested dissection of {} rows; free some and try again", graph.n));
}

}  // namespace corbel
