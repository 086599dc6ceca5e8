#include "ordering/dissection/level_sets.hpp"

#include <algorithm>
#include <limits>
#include <tuple>
#include <vector>

namespace corbel::dissection {
namespace {

using Distance = Distances::value_type;
constexpr Distance farthest = std::numeric_limits<Distance>::max();

/// Sets the distances, none until then, in the component of `start`, and lists it in `queue`.
/// Returns its size.
Index search(const Subgraph& graph, Index start, std::span<Distance> distances,
             std::span<Index> queue) {
  constexpr Index lookahead = 8;  // Wavefronts cut across memory, which defeats the prefetcher.
  Index tail = 0;
  queue[tail++] = start;
  distances[start] = 0;
  for (Index head = 0; head < tail; ++head) {
    if (head + (2 * lookahead) < tail) {
      __builtin_prefetch(&graph.vertices[queue[head + (2 * lookahead)]]);
      __builtin_prefetch(graph.adjacent(queue[head + lookahead]).data());
    }
    const Index v = queue[head];
    const auto next = static_cast<Distance>(std::min<Index>(distances[v] + 1, farthest));
    for (const Index u : graph.adjacent(v)) {
      if (distances[u] != none) continue;
      distances[u] = next;
      queue[tail++] = u;
    }
  }
  return tail;
}

/// Deals the components, heaviest first, each to the lighter side. The first `found` vertices of
/// `queue` are one component, and only they have a distance.
void deal_components(const Subgraph& graph, Index found, std::span<Distance> distances,
                     std::span<Index> queue, Separator& separator) {
  struct Component {
    std::span<const Index> vertices;
    Index weight = 0;
  };
  std::vector<Component> components{{.vertices = queue.first(found)}};
  for (Index v = 0; v < graph.n; ++v) {
    if (distances[v] != none) continue;
    const Index size = search(graph, v, distances, queue.subspan(found));
    components.push_back({.vertices = queue.subspan(found, size)});
    found += size;
  }
  for (Component& component : components) {
    for (const Index v : component.vertices) component.weight += graph.vertices[v].weight;
  }
  std::ranges::stable_sort(components, std::greater{}, &Component::weight);
  separator.weights = {};
  for (const Component& component : components) {
    const Side side = separator.weights[left] <= separator.weights[right] ? left : right;
    separator.weights[side] += component.weight;
    for (const Index v : component.vertices) separator.sides[v] = side;
  }
}

/// The corners of a graph: local maxima of the distance, those with fewest neighbours first.
std::vector<Index> find_corners(const Subgraph& graph, std::span<const Distance> distances,
                                Team& team) {
  const Chunks chunks(graph.n, graph.n + graph.edges);
  std::vector<std::vector<Index>> found(chunks.count());
  team.for_each(chunks.count(), [&](Index chunk) {
    for (Index v = chunks.begin(chunk), end = chunks.end(chunk); v < end; ++v) {
      const auto is_farther = [&](Index u) { return distances[u] > distances[v]; };
      if (std::ranges::none_of(graph.adjacent(v), is_farther)) found[chunk].push_back(v);
    }
  });
  std::vector<Index> corners;
  for (const auto& some : found) corners.insert(corners.end(), some.begin(), some.end());
  const Index count = std::min(landmark_count, static_cast<Index>(corners.size()));
  std::ranges::partial_sort(corners, corners.begin() + count, {}, [&](Index v) {
    return std::tuple(graph.vertices[v].degree, -distances[v], v);
  });
  corners.resize(count);
  return corners;
}

/// The least and the greatest distance from each landmark.
struct Extent {
  Distances low;
  Distances high;
};

Extent extent_of(std::span<const Distances> distances) {
  Distances low = distances[0];
  Distances high = distances[0];
  for (const Distances& of_vertex : distances) {
#pragma omp simd
    for (Index k = 0; k < landmark_count; ++k) {
      const Distance distance = of_vertex[k];
      low[k] = distance < low[k] ? distance : low[k];
      high[k] = distance > high[k] ? distance : high[k];
    }
  }
  return {low, high};
}

struct LevelSet {
  Index landmark = none;
  Index distance = 0;
  SideWeights weights{};
};

LevelSet cheapest_level_set(const Subgraph& graph, std::span<const Distances> distances,
                            Team& team) {
  const Extent extent = extent_of(distances);
  std::array<Index, landmark_count> origins{};  // Where distance 0 would be in a histogram.
  Index levels = 0;
  for (Index k = 0; k < landmark_count; ++k) {
    origins[k] = levels - extent.low[k];
    levels += extent.high[k] - extent.low[k] + 1;
  }
  if (levels / landmark_count > graph.n) return {};  // Scattered pieces.

  Scratch scratch(team);
  const Chunks chunks(graph.n, Offset{graph.n} * 2);
  const auto histograms = scratch.filled<Index>(Offset{chunks.count()} * levels, 0);
  team.for_each(chunks.count(), [&](Index chunk) {
    const auto histogram = histograms.subspan(static_cast<std::size_t>(chunk) * levels);
    const auto at = origins;
    for (Index v = chunks.begin(chunk), end = chunks.end(chunk); v < end; ++v) {
      const Index weight = graph.vertices[v].weight;
      for (Index k = 0; k < landmark_count; ++k) histogram[at[k] + distances[v][k]] += weight;
    }
  });
  for (Index chunk = 1; chunk < chunks.count(); ++chunk) {
    for (Index k = 0; k < levels; ++k) histograms[k] += histograms[(Offset{chunk} * levels) + k];
  }

  LevelSet best;
  float best_cost = std::numeric_limits<float>::infinity();
  for (Index k = 0; k < landmark_count; ++k) {
    Index nearer = histograms[origins[k] + extent.low[k]];
    for (Index distance = extent.low[k] + 1; distance < extent.high[k]; ++distance) {
      const Index level = histograms[origins[k] + distance];
      const SideWeights weights{nearer, graph.weight - nearer - level, level};
      if (const float cost = separator_cost(weights); cost < best_cost) {
        best_cost = cost;
        best = {.landmark = k, .distance = distance, .weights = weights};
      }
      nearer += level;
    }
  }
  return best;
}

}  // namespace

std::vector<Index> find_landmarks(const Subgraph& graph, Separator& components, Team& team) {
  // Of a few vertices, the one with most neighbours is the least likely to lie on the rim.
  constexpr Index samples = 16;
  Index start = 0;
  for (Index k = 0; k < samples; ++k) {
    const Index v = random_below(graph.n, derive_seed(0, k));
    if (graph.vertices[v].degree > graph.vertices[start].degree) start = v;
  }
  Scratch scratch(team);
  const auto distances = scratch.filled<Distance>(graph.n, none);
  const auto queue = scratch.take<Index>(graph.n);
  const Index found = search(graph, start, distances, queue);
  if (found == graph.n) return find_corners(graph, distances, team);
  deal_components(graph, found, distances, queue, components);
  return {};
}

void measure_distances(const Subgraph& graph, std::span<const Index> landmarks,
                       std::span<Distances> distances, Team& team) {
  Scratch scratch(team);
  const auto count = static_cast<Index>(landmarks.size());
  std::array<std::span<Distance>, landmark_count> fields;
  for (Index k = 0; k < landmark_count; ++k) {
    fields[k] = k < count ? scratch.take<Distance>(graph.n) : fields[0];
  }
  team.for_each(count, [&](Index k) {
    Scratch own(team);
    std::ranges::fill(fields[k], none);
    search(graph, landmarks[k], fields[k], own.take<Index>(graph.n));
  });
  Chunks(graph.n, Offset{graph.n} * landmark_count).for_each_vertex(team, [&](Index v) {
    for (Index k = 0; k < landmark_count; ++k) distances[v][k] = fields[k][v];
  });
}

bool separate_by_level_set(const Subgraph& graph, std::span<const Distances> distances,
                           Separator& separator, Team& team) {
  const LevelSet level_set = cheapest_level_set(graph, distances, team);
  if (level_set.landmark == none) return false;
  separator.weights = level_set.weights;
  Chunks(graph.n, graph.n).for_each_vertex(team, [&](Index v) {
    const Index distance = distances[v][level_set.landmark];
    const Side side = distance < level_set.distance ? left : right;
    separator.sides[v] = distance == level_set.distance ? middle : side;
  });
  return true;
}

}  // namespace corbel::dissection
