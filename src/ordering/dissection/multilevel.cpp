#include "ordering/dissection/multilevel.hpp"

#include <algorithm>

#include "ordering/dissection/coarsening.hpp"
#include "ordering/dissection/refinement.hpp"

namespace corbel::dissection {
namespace {

/// A graph this small is separated directly, as the best of a few grown separators.
constexpr Index coarsest_size = 100;
constexpr Index growths = 2;
/// No cluster outweighs this fraction of the graph, so that balanced separators remain.
constexpr Index fewest_clusters = 20;
/// Attempts part ways where the graph has shrunk by this factor.
constexpr Index shared_shrinkage = 8;

/// Calls `find(k, candidate)` for each k in [0, count), and keeps the cheapest in `best`.
template <class Find>
void keep_best(Index count, bool in_parallel, Separator& best, Team& team, const Find& find) {
  Scratch scratch(team);
  const auto candidates = scratch.take<Separator>(count);
  for (Separator& candidate : candidates) {
    candidate = {.sides = scratch.take<Side>(std::ssize(best.sides))};
  }
  const auto find_one = [&](Index k) { find(k, candidates[k]); };
  if (in_parallel) {
    team.for_each(count, find_one);
  } else {
    for (Index k = 0; k < count; ++k) find_one(k);
  }
  const Separator& cheapest = *std::ranges::min_element(candidates, {}, &Separator::cost);
  std::ranges::copy(cheapest.sides, best.sides.begin());
  best.weights = cheapest.weights;
}

void separate_directly(const Subgraph& graph, std::uint32_t seed, Separator& separator,
                       Team& team) {
  keep_best(growths, false, separator, team, [&](Index k, Separator& candidate) {
    const auto start = derive_seed(seed, k) % static_cast<std::uint32_t>(graph.n);
    grow_separator(graph, static_cast<Index>(start), candidate, team);
  });
}

/// Makes the `attempts` once the graph has at most `fork_size` vertices.
void separate(const Subgraph& graph, Index attempts, Index fork_size, std::uint32_t seed,
              Separator& separator, Team& team) {
  if (attempts > 1 && graph.n <= fork_size) {
    keep_best(attempts, true, separator, team, [&](Index k, Separator& candidate) {
      separate(graph, 1, 0, derive_seed(seed, k), candidate, team);
    });
    return;
  }
  if (graph.n <= coarsest_size) {
    separate_directly(graph, seed, separator, team);
    return;
  }
  Scratch scratch(team);
  const Coarsening coarse = coarsen(graph, graph.weight / fewest_clusters, seed, team, scratch);
  constexpr double stalled = 0.9;
  if (coarse.graph.n > stalled * graph.n) {
    separate_directly(graph, seed, separator, team);
    return;
  }
  Separator rough{.sides = scratch.take<Side>(coarse.graph.n)};
  separate(coarse.graph, attempts, fork_size, derive_seed(seed, 0), rough, team);
  Chunks(graph.n, graph.n / 4).for_each_vertex(team, [&](Index v) {
    separator.sides[v] = rough.sides[coarse.cluster_of[v]];
  });
  separator.weights = rough.weights;
  refine(graph, separator, team);
}

}  // namespace

void separate_multilevel(const Subgraph& graph, Index attempts, std::uint32_t seed,
                         Separator& separator, Team& team) {
  constexpr Index smallest_fork = 400;
  separate(graph, attempts, std::max(graph.n / shared_shrinkage, smallest_fork), seed, separator,
           team);
}

}  // namespace corbel::dissection
