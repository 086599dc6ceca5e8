// Splits the graph by vertex separators, recursively, and orders each separator after its sides.
#include "ordering/nested_dissection.hpp"

#include <algorithm>
#include <bit>
#include <new>
#include <optional>

#include <fmt/core.h>

#include "corbel/error.hpp"
#include "ordering/dissection/leaf_ordering.hpp"
#include "ordering/dissection/level_sets.hpp"
#include "ordering/dissection/multilevel.hpp"
#include "ordering/dissection/parts.hpp"
#include "ordering/dissection/reduction.hpp"
#include "ordering/dissection/refinement.hpp"
#include "ordering/minimum_degree.hpp"

namespace corbel {
namespace dissection {
namespace {

/// Smaller parts are not worth a task.
constexpr Index smallest_task = 256;
constexpr Index top_attempts = 8;
constexpr Index top_share = 4;
constexpr Index trust_needed = 2;
constexpr Index trust_lost = 2;
constexpr float level_set_margin = 1.0F;
constexpr int refine_levels = 1;

/// What a part learns from its ancestors.
struct Heritage {
  std::uint32_t seed = 0;
  bool surveyed = false;  ///< Whether its distances are set.
  /// How many times in a row a level set beat the multilevel separator; negative for losses.
  Index level_set_wins = 0;
};

class Dissection {
 public:
  Dissection(const Subgraph& graph, Team& team)
      : graph_(graph), team_(&team), store_(graph, team), order_(graph.n) {}

  void start() { dissect(store_.root(), {}); }

  /// Complete once the team's tasks have ended.
  [[nodiscard]] std::span<const Index> order() const { return order_; }

 private:
  void dissect(const Part& part, Heritage heritage) {
    if (part.graph.n <= largest_leaf) {
      order_leaf(graph_, part.labels, std::span(order_).subspan(part.first), *team_);
      return;
    }
    std::array<Part, 2> children;
    {
      Scratch scratch(*team_);
      Separator separator{.sides = scratch.take<Side>(part.graph.n)};
      separate(part, heritage, separator);
      if (separator.weights[left] == 0 || separator.weights[right] == 0 || is_too_deep(part)) {
        order_undivided(part);
        return;
      }
      const bool keep_distances = heritage.surveyed && heritage.level_set_wins > -trust_lost;
      children = store_.split(part, separator, keep_distances, order_, *team_);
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

  /// Level sets and the multilevel method compete, until one of them has proved the better.
  void separate(const Part& part, Heritage& heritage, Separator& separator) {
    const Subgraph& graph = part.graph;
    const auto by_level_set = [&](Separator& result) {
      if (!separate_by_level_set(graph, part.distances, result, *team_)) return false;
      if (refine_levels) refine(graph, result, *team_);
      return true;
    };
    const auto by_coarsening = [&](Separator& result) {
      separate_multilevel(graph, attempts(part), heritage.seed, result, *team_);
    };
    if (!heritage.surveyed) {
      heritage.surveyed = survey(graph, part.distances, separator, *team_);
      if (!heritage.surveyed) return;
    }
    if (heritage.level_set_wins >= trust_needed && by_level_set(separator)) return;
    if (heritage.level_set_wins <= -trust_lost) {
      by_coarsening(separator);
      return;
    }
    Scratch scratch(*team_);
    Separator rival{.sides = scratch.take<Side>(graph.n)};
    bool found = false;
    team_->for_each(2, [&](Index k) {
      if (k == 0) by_coarsening(separator);
      if (k == 1) found = by_level_set(rival);
    });
    if (found && rival.cost() <= level_set_margin * separator.cost()) {
      std::ranges::copy(rival.sides, separator.sides.begin());
      separator.weights = rival.weights;
      heritage.level_set_wins = std::max(heritage.level_set_wins, 0) + 1;
    } else {
      heritage.level_set_wins = std::min(heritage.level_set_wins, 0) - 1;
    }
  }

  /// The top separators decide most of the flops, and are found while threads are idle.
  [[nodiscard]] Index attempts(const Part& part) const {
    return static_cast<Index>(std::clamp<Offset>(
        Offset{top_attempts} * top_share * part.graph.n / graph_.n, 1, top_attempts));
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

Array<Index> nested_dissection(const Graph& graph, int threads) try {
  dissection::Team team(graph.n < dissection::smallest_task ? 1 : threads);
  std::optional<dissection::Reduction> reduction;
  std::optional<dissection::Dissection> dissection;
  team.run([&] {
    reduction.emplace(graph, team);
    dissection.emplace(reduction->core(), team).start();
  });
  Array<Index> order;
  team.run([&] { order = reduction->expand(dissection->order(), team); });
  return order;
} catch (const std::bad_alloc&) {
  throw MemoryError(fmt::format(
      "host memory ran out in the nested dissection of {} rows; free some and try again", graph.n));
}

}  // namespace corbel
