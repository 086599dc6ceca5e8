#include "ordering/dissection/multilevel.hpp"

#include <algorithm>
#include <type_traits>

#include "ordering/dissection/coarsening.hpp"
#include "ordering/dissection/edge_cut.hpp"

namespace corbel::dissection {
namespace {

/// A graph this small is bisected directly, as the best of a few growths from random vertices.
constexpr Index coarsest_size = 60;
constexpr Index growths = 3;
/// No cluster outweighs this fraction of the graph, so that balanced bisections remain.
constexpr Index fewest_clusters = 20;
/// Runs and starts part ways where the graph has shrunk by this factor, or to this size.
constexpr Index shared_shrinkage = 8;
constexpr Index smallest_shared = 400;

/// Ever coarser versions of a graph, down to a given size or until coarsening stalls.
class Hierarchy {
 public:
  Hierarchy(const Subgraph& finest, Index size, std::uint32_t seed, Team& team, Scratch& scratch)
      : levels_(scratch.take<Coarsening>(most_levels)) {
    constexpr double stalled = 0.9;
    levels_[0] = {.graph = finest, .cluster_of = {}};
    while (depth_ + 1 < most_levels && coarsest().n > size) {
      const Coarsening level = coarsen(coarsest(), finest.weight / fewest_clusters,
                                       derive_seed(seed, depth_), team, scratch);
      if (level.graph.n > stalled * coarsest().n) break;
      levels_[++depth_] = level;
    }
  }

  [[nodiscard]] const Subgraph& coarsest() const { return levels_[depth_].graph; }

  /// Carries a bisection of the coarsest graph to the finest. The result lives in `scratch`.
  template <class Bisection>
  Bisection uncoarsen(Bisection coarse, Team& team, Scratch& scratch) const {
    for (Index depth = depth_; depth > 0; --depth) {
      const Subgraph& graph = levels_[depth - 1].graph;
      const std::span<const Index> cluster_of = levels_[depth].cluster_of;
      Bisection fine = coarse;
      fine.sides = project(coarse.sides, cluster_of, team, scratch);
      if constexpr (std::is_same_v<Bisection, EdgeCut>) {
        fine.near = project(coarse.near, cluster_of, team, scratch);
      }
      refine(graph, fine, team);
      coarse = fine;
    }
    return coarse;
  }

 private:
  static constexpr Index most_levels = 32;

  template <class T>
  static std::span<T> project(std::span<T> coarse, std::span<const Index> cluster_of, Team& team,
                              Scratch& scratch) {
    const auto n = static_cast<Index>(cluster_of.size());
    const auto fine = scratch.take<T>(n);
    Chunks(n, n / 4).for_each_vertex(team, [=](Index v) { fine[v] = coarse[cluster_of[v]]; });
    return fine;
  }

  std::span<Coarsening> levels_;
  Index depth_ = 0;
};

/// Weighs each edge by the matrix entries that it stands for, unless all stand for as many.
Subgraph with_edge_weights(Subgraph graph, Team& team, Scratch& scratch) {
  const std::span vertices(graph.vertices, graph.n);
  const auto differs = [&](const Vertex& vertex) { return vertex.weight != vertices[0].weight; };
  if (graph.weight == graph.n || std::ranges::none_of(vertices, differs)) return graph;
  const auto edge_weights = scratch.take<float>(vertices.back().first + vertices.back().degree);
  Chunks(graph.n, graph.n + graph.edges).for_each_vertex(team, [&](Index v) {
    Offset edge = vertices[v].first;
    for (const Index u : graph.adjacent(v)) {
      edge_weights[edge++] = static_cast<float>(Offset{vertices[u].weight} * vertices[v].weight);
    }
  });
  graph.edge_weights = edge_weights.data();
  return graph;
}

void assign(const Separator& from, Separator& to) {
  std::ranges::copy(from.sides, to.sides.begin());
  to.weights = from.weights;
}

void assign(const EdgeCut& from, EdgeCut& to) {
  std::ranges::copy(from.sides, to.sides.begin());
  std::ranges::copy(from.near, to.near.begin());
  to.weights = from.weights;
  to.size = from.size;
}

template <class Bisection>
std::span<Bisection> make_candidates(Index count, Index n, Scratch& scratch) {
  const auto candidates = scratch.take<Bisection>(count);
  for (Bisection& candidate : candidates) candidate = Bisection::in(scratch, n);
  return candidates;
}

template <class Bisection>
Bisection cheapest(std::span<Bisection> candidates) {
  return *std::ranges::min_element(candidates, {}, &Bisection::cost);
}

/// One start: a hierarchy of its own, and growths on the coarsest graph.
template <class Bisection>
void bisect(const Subgraph& graph, std::uint32_t seed, Bisection& result, Team& team) {
  Scratch scratch(team);
  const Hierarchy hierarchy(graph, coarsest_size, derive_seed(seed, growths), team, scratch);
  const Subgraph& coarsest = hierarchy.coarsest();
  const auto candidates = make_candidates<Bisection>(growths, coarsest.n, scratch);
  for (Index k = 0; k < growths; ++k) {
    grow(coarsest, random_below(coarsest.n, derive_seed(seed, k)), candidates[k], team);
  }
  assign(hierarchy.uncoarsen(cheapest(candidates), team, scratch), result);
}

/// The result lives in `scratch`.
template <class Bisection>
Bisection best_start(const Hierarchy& shared, Index starts, std::uint32_t seed, Team& team,
                     Scratch& scratch) {
  const Subgraph& coarse = shared.coarsest();
  const auto candidates = make_candidates<Bisection>(starts, coarse.n, scratch);
  team.for_each(starts,
                [&](Index k) { bisect(coarse, derive_seed(seed, k), candidates[k], team); });
  return shared.uncoarsen(cheapest(candidates), team, scratch);
}

}  // namespace

void separate_multilevel(const Subgraph& graph, std::span<Run> runs, Index starts,
                         std::uint32_t seed, Team& team) {
  const auto count = static_cast<Index>(runs.size());
  Scratch scratch(team);
  const Hierarchy shared(with_edge_weights(graph, team, scratch),
                         std::max(graph.n / shared_shrinkage, smallest_shared),
                         derive_seed(seed, count), team, scratch);
  team.for_each(count, [&](Index k) {
    Scratch own(team);
    Separator& separator = runs[k].separator;
    if (runs[k].guide == Guide::vertices) {
      assign(best_start<Separator>(shared, starts, derive_seed(seed, k), team, own), separator);
      return;
    }
    cover(graph, best_start<EdgeCut>(shared, starts, derive_seed(seed, k), team, own), separator);
    refine(graph, separator, team);
  });
}

}  // namespace corbel::dissection
