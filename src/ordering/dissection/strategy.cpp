#include "ordering/dissection/strategy.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "ordering/dissection/level_sets.hpp"
#include "ordering/dissection/multilevel.hpp"

namespace corbel::dissection {
namespace {

/// With this much credit level sets go unopposed, and with as much debit they are dropped.
constexpr Index decisive_credit = 2;
/// A win by this factor is decisive at once; a loss by less than this one is not counted.
constexpr float clear_win = 0.95F;
constexpr float clear_loss = 1.1F;
/// How far above the expected cost a level set may be and stay unopposed. Landmarks can all lie to
/// one side of a part, and would then cut it into ever thinner slices.
constexpr float tolerated_excess = 1.1F;
/// Unopposed level sets are refined only if that lowered the cost by this factor in a contest.
constexpr float worthwhile_refinement = 0.99F;
/// The vertex guide replaces the edge guide, which is the quicker, once better by this factor.
constexpr float edge_guide_bonus = 1.05F;
/// Fronts narrower than this cost less to factor than a second search would take.
constexpr Index significant_separator = 48;
/// Parts smaller than this get no landmarks of their own, and a single run.
constexpr Index significant_part = 500;
/// In a smaller graph, further runs and starts save too few flops to repay their time.
constexpr Index significant_graph = 30'000;
/// A part gets a multilevel run for each 1 / `run_share` of the graph in it; likewise starts.
constexpr Index run_share = 5;
constexpr Index most_runs = 3;
constexpr Index start_share = 32;
constexpr Index most_starts = 2;

struct Effort {
  Index runs = 1;
  Index starts = 1;
};

Effort effort_for(const Part& part, Index whole_n, const Heritage& heritage) {
  if (part.graph.n < significant_part || whole_n < significant_graph) return {};
  if (heritage.parent_separator != none && heritage.parent_separator < significant_separator) {
    return {};
  }
  const auto share = [&](Index whole, Index most) {
    return static_cast<Index>(std::clamp<Offset>(Offset{whole} * part.graph.n / whole_n, 1, most));
  };
  return {.runs = share(run_share, most_runs), .starts = share(start_share, most_starts)};
}

/// The preferred guide leads every run but the second.
std::span<Run> plan_runs(Index count, Index n, const Heritage& heritage, Scratch& scratch) {
  const bool edges_lead = heritage.edge_guide_ratio <= edge_guide_bonus;
  const auto runs = scratch.take<Run>(count);
  for (Index k = 0; k < count; ++k) {
    runs[k] = {.guide = edges_lead == (k != 1) ? Guide::edges : Guide::vertices,
               .separator = Separator::in(scratch, n)};
  }
  return runs;
}

/// Returns the cheapest result, and records how the guides compared.
Separator judge_runs(std::span<const Run> runs, Heritage& heritage) {
  if (runs.size() > 1) {
    const float ratio = runs[0].separator.cost() / runs[1].separator.cost();
    heritage.edge_guide_ratio *= runs[0].guide == Guide::edges ? ratio : 1 / ratio;
  }
  return std::ranges::min_element(runs, {}, [](const Run& run) { return run.separator.cost(); })
      ->separator;
}

void judge_level_set(float cost, float multilevel_cost, const Subgraph& graph, Heritage& heritage) {
  Index& credit = heritage.level_set_credit;
  if (cost <= clear_win * multilevel_cost) {
    credit = decisive_credit;
  } else if (cost <= multilevel_cost) {
    credit = std::max(credit, 0) + 1;
  } else {
    credit = std::min(credit, 0) - (cost > clear_loss * multilevel_cost ? 1 : 0);
  }
  heritage.exponent = std::log(std::max(1.0F, std::min(cost, multilevel_cost))) /
                      std::log(static_cast<float>(graph.weight));
}

}  // namespace

bool Heritage::needs_distances() const { return surveyed && level_set_credit > -decisive_credit; }

Separator separate(const Part& part, Index whole_n, Heritage& heritage, Team& team,
                   Scratch& scratch) {
  const Subgraph& graph = part.graph;
  Separator level_set = Separator::in(scratch, graph.n);
  std::vector<Index> landmarks;
  if (!heritage.surveyed) {
    Separator components = level_set;
    landmarks = find_landmarks(graph, components, team);
    if (landmarks.empty()) return components;
    heritage.surveyed = true;
    if (graph.n < significant_part) heritage.level_set_credit = -decisive_credit;
  }

  const bool unopposed = heritage.level_set_credit >= decisive_credit;
  float level_set_cost = std::numeric_limits<float>::infinity();
  const auto try_level_set = [&] {
    if (!landmarks.empty()) measure_distances(graph, landmarks, part.distances, team);
    if (!separate_by_level_set(graph, part.distances, level_set, team)) return;
    if (!unopposed || heritage.refines_level_sets) {
      const float before = level_set.cost();
      refine(graph, level_set, team);
      heritage.refines_level_sets |= level_set.cost() < worthwhile_refinement * before;
    }
    level_set_cost = level_set.cost();
  };
  if (unopposed) {
    try_level_set();
    const float expected = std::pow(static_cast<float>(graph.weight), heritage.exponent);
    if (level_set_cost <= tolerated_excess * expected) return level_set;
  }

  const Effort effort = effort_for(part, whole_n, heritage);
  const auto runs = plan_runs(effort.runs, graph.n, heritage, scratch);
  const auto try_multilevel = [&] {
    separate_multilevel(graph, runs, effort.starts, heritage.seed, team);
  };
  if (unopposed || !heritage.needs_distances()) {
    try_multilevel();
  } else if (graph.n < significant_part) {
    try_multilevel();
    try_level_set();
  } else {
    team.for_each(2, [&](Index k) { k == 0 ? try_multilevel() : try_level_set(); });
  }
  const Separator multilevel = judge_runs(runs, heritage);
  judge_level_set(level_set_cost, multilevel.cost(), graph, heritage);
  return level_set_cost <= multilevel.cost() ? level_set : multilevel;
}

}  // namespace corbel::dissection
