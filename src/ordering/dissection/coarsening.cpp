// Vertices that prefer each other pair up, and the rest join the pair that they prefer. A mesh
// shrinks about 3.5 times. Every choice reads only the results of the pass before, so the passes
// run in parallel and repeat.
#include "ordering/dissection/coarsening.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <utility>

namespace corbel::dissection {
namespace {

/// Clusters stop growing at this many times the mean weight of a vertex.
constexpr Offset growth_limit = 6;
/// Random bits added to a rating's mantissa, which break ties and near-ties.
constexpr int noise_bits = 20;

/// The neighbour u of v with the highest rating, weight(u, v) appeal(u) `own_appeal`, or none if no
/// neighbour has appeal. The noise is the same from both ends of an edge.
Index favourite(const Subgraph& graph, Index v, std::span<const float> appeal, float own_appeal,
                std::uint32_t seed) {
  const auto hash = [seed](Index u) {
    return (static_cast<std::uint32_t>(u) + seed) * 0x9e3779b1U;
  };
  const Vertex& vertex = graph.vertices[v];
  const std::uint32_t own_hash = hash(v);
  std::uint64_t best = 0;
  for (Offset edge = vertex.first; edge < vertex.first + vertex.degree; ++edge) {
    const Index u = graph.neighbours[edge];
    float rating = appeal[u] * own_appeal;
    if (graph.edge_weights != nullptr) rating *= graph.edge_weights[edge];
    const std::uint32_t noise = ((own_hash ^ hash(u)) * 0x85ebca6bU) >> (32 - noise_bits);
    const std::uint64_t key = std::bit_cast<std::uint32_t>(rating) + noise;
    best = std::max(best, (key << 32U) | static_cast<std::uint32_t>(u));
  }
  return best >> (32 + noise_bits) == 0 ? none : static_cast<Index>(best);
}

struct Choices {
  /// The other vertex of a pair, the vertex itself if it is too heavy to pair, or none.
  std::span<Index> mates;
  /// For a vertex with no mate, the neighbour with a mate that it would join, or none.
  std::span<Index> wishes;
};

Choices choose(const Subgraph& graph, Index heaviest, std::uint32_t seed, Team& team,
               Scratch& scratch) {
  const auto mates = scratch.take<Index>(graph.n);
  const auto wishes = scratch.take<Index>(graph.n);
  const auto appeal = scratch.take<float>(graph.n);
  const Chunks light(graph.n, graph.n);
  const Chunks chunks(graph.n, graph.n + graph.edges);
  const auto weight = [&](Index v) { return graph.vertices[v].weight; };
  light.for_each_vertex(team, [&](Index v) {
    const bool heavy = weight(v) > heaviest / 2;
    mates[v] = heavy ? v : none;
    appeal[v] = heavy ? 0 : 1 / static_cast<float>(weight(v));
  });
  chunks.for_each_vertex(team, [&](Index v) {
    wishes[v] = mates[v] == none ? favourite(graph, v, appeal, appeal[v], seed) : none;
  });
  light.for_each_vertex(team, [&](Index v) {
    if (wishes[v] != none && wishes[wishes[v]] == v) mates[v] = wishes[v];
    appeal[v] = mates[v] == none
                    ? 0
                    : 1 / (static_cast<float>(weight(v)) + static_cast<float>(weight(mates[v])));
  });
  chunks.for_each_vertex(team, [&](Index v) {
    if (mates[v] == none) wishes[v] = favourite(graph, v, appeal, 1, seed);
  });
  return {.mates = mates, .wishes = wishes};
}

/// Clusters as linked lists of fine vertices.
struct Clusters {
  Index count = 0;
  Index limit = 0;  ///< The weight up to which a cluster takes more members.
  std::span<Index> cluster_of;
  std::span<Index> heads;
  std::span<Index> next;
  /// Until contraction, `first` holds the sum of the members' degrees.
  std::span<Vertex> vertices;

  void open(Index cluster) const {
    heads[cluster] = none;
    vertices[cluster] = {};
  }

  [[nodiscard]] bool has_room(Index cluster, const Vertex& vertex) const {
    return vertices[cluster].weight + vertex.weight <= limit;
  }

  void add(Index cluster, Index v, const Vertex& vertex) const {
    cluster_of[v] = cluster;
    next[v] = std::exchange(heads[cluster], v);
    vertices[cluster].first += vertex.degree;
    vertices[cluster].weight += vertex.weight;
  }
};

/// Makes clusters, from `cluster` on, of the pairs whose first vertex is in [begin, end), and adds
/// the vertices of that range that wish for them. Returns those left over, in the range of `spare`.
std::span<Index> gather_range(const Subgraph& graph, const Choices& choices, Index begin, Index end,
                              Index cluster, const Clusters& clusters, std::span<Index> spare) {
  const auto list = spare.subspan(begin, end - begin);
  const auto select = [&](const auto& is_selected) {
    std::size_t count = 0;
    for (Index v = begin; v < end; ++v) {
      list[count] = v;
      count += is_selected(v) ? 1 : 0;
    }
    return list.first(count);
  };
  for (const Index v : select([&](Index u) { return choices.mates[u] >= u; })) {
    const Index mate = choices.mates[v];
    clusters.open(cluster);
    clusters.add(cluster, v, graph.vertices[v]);
    if (mate != v) clusters.add(cluster, mate, graph.vertices[mate]);
    ++cluster;
  }
  std::size_t left_over = 0;
  for (const Index v : select([&](Index u) { return choices.mates[u] == none; })) {
    const Index wish = choices.wishes[v];
    const Index first = wish == none ? none : std::min(wish, choices.mates[wish]);
    if (first >= begin && first < end &&
        clusters.has_room(clusters.cluster_of[first], graph.vertices[v])) {
      clusters.add(clusters.cluster_of[first], v, graph.vertices[v]);
    } else {
      list[left_over++] = v;
    }
  }
  return list.first(left_over);
}

/// Vertices that find their wish full gather in a cluster of their own, as do isolated ones, so
/// that stars and scattered graphs shrink too.
void gather_rest(const Subgraph& graph, const Choices& choices,
                 std::span<const std::span<Index>> rest, Clusters& clusters, Team& team) {
  Scratch scratch(team);
  const auto successors = scratch.take<Index>(clusters.count);  // Where each sends its joiners.
  std::iota(successors.begin(), successors.end(), 0);
  Index of_isolated = none;
  for (const std::span<Index> of_chunk : rest) {
    for (const Index v : of_chunk) {
      const Vertex& vertex = graph.vertices[v];
      const Index wish = choices.wishes[v];
      Index own = none;
      Index& without_wish = vertex.degree == 0 ? of_isolated : own;
      Index& cluster = wish == none ? without_wish : successors[clusters.cluster_of[wish]];
      if (cluster == none || !clusters.has_room(cluster, vertex)) {
        cluster = clusters.count++;
        clusters.open(cluster);
      }
      clusters.add(cluster, v, vertex);
    }
  }
}

Clusters gather(const Subgraph& graph, const Choices& choices, Index heaviest, Team& team,
                Scratch& scratch) {
  const Offset limit = std::min<Offset>(heaviest, growth_limit * graph.weight / graph.n);
  Clusters clusters{.limit = static_cast<Index>(limit),
                    .cluster_of = scratch.take<Index>(graph.n),
                    .heads = scratch.take<Index>(graph.n),
                    .next = scratch.take<Index>(graph.n),
                    .vertices = scratch.take<Vertex>(graph.n)};
  Scratch temporary(team);
  const Chunks chunks(graph.n, graph.n);
  const auto firsts = temporary.filled<Index>(chunks.count() + 1, 0);
  team.for_each(chunks.count(), [&](Index chunk) {
    Index pairs = 0;
    for (Index v = chunks.begin(chunk), end = chunks.end(chunk); v < end; ++v) {
      pairs += choices.mates[v] >= v ? 1 : 0;
    }
    firsts[chunk + 1] = pairs;
  });
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  clusters.count = firsts.back();
  const auto spare = temporary.take<Index>(graph.n);
  const auto rest = temporary.take<std::span<Index>>(chunks.count());
  team.for_each(chunks.count(), [&](Index chunk) {
    rest[chunk] = gather_range(graph, choices, chunks.begin(chunk), chunks.end(chunk),
                               firsts[chunk], clusters, spare);
  });
  gather_rest(graph, choices, rest, clusters, team);
  return clusters;
}

/// Writes the edges of the clusters in [begin, end) from `first` on, and returns their number.
Offset connect(const Subgraph& fine, const Clusters& clusters, Index begin, Index end, Offset first,
               std::span<Index> neighbours, std::span<float> edge_weights, Team& team) {
  Scratch scratch(team);
  // Zero for every cluster between one list and the next.
  const auto sums = scratch.filled<float>(clusters.count, 0);
  Offset place = first;
  for (Index cluster = begin; cluster < end; ++cluster) {
    const Offset start = place;
    sums[cluster] = 1;
    for (Index v = clusters.heads[cluster]; v != none; v = clusters.next[v]) {
      const Vertex vertex = fine.vertices[v];
      for (Offset edge = vertex.first; edge < vertex.first + vertex.degree; ++edge) {
        const Index other = clusters.cluster_of[fine.neighbours[edge]];
        const float sum = sums[other];
        neighbours[place] = other;
        place += std::bit_cast<std::uint32_t>(sum) == 0 ? 1 : 0;
        sums[other] = sum + fine.edge_weight(edge);
      }
    }
    sums[cluster] = 0;
    for (Offset edge = start; edge < place; ++edge) {
      edge_weights[edge] = std::exchange(sums[neighbours[edge]], 0.0F);
    }
    clusters.vertices[cluster].first = start;
    clusters.vertices[cluster].degree = static_cast<Index>(place - start);
  }
  return place - first;
}

Subgraph contract(const Subgraph& fine, const Clusters& clusters, Team& team, Scratch& scratch) {
  const auto neighbours = scratch.take<Index>(fine.edges);
  const auto edge_weights = scratch.take<float>(fine.edges);
  const Chunks chunks(clusters.count, fine.n + fine.edges);
  const auto firsts = scratch.filled<Offset>(chunks.count(), 0);
  for (Index chunk = 1; chunk < chunks.count(); ++chunk) {
    Offset first = firsts[chunk - 1];
    for (Index c = chunks.begin(chunk - 1), end = chunks.begin(chunk); c < end; ++c) {
      first += clusters.vertices[c].first;
    }
    firsts[chunk] = first;
  }
  std::atomic<Offset> edges = 0;
  team.for_each(chunks.count(), [&](Index chunk) {
    edges += connect(fine, clusters, chunks.begin(chunk), chunks.end(chunk), firsts[chunk],
                     neighbours, edge_weights, team);
  });
  return {.n = clusters.count,
          .weight = fine.weight,
          .edges = edges,
          .vertices = clusters.vertices.data(),
          .neighbours = neighbours.data(),
          .edge_weights = edge_weights.data()};
}

}  // namespace

Coarsening coarsen(const Subgraph& fine, Index heaviest, std::uint32_t seed, Team& team,
                   Scratch& scratch) {
  const Choices choices = choose(fine, heaviest, seed, team, scratch);
  const Clusters clusters = gather(fine, choices, heaviest, team, scratch);
  return {.graph = contract(fine, clusters, team, scratch), .cluster_of = clusters.cluster_of};
}

}  // namespace corbel::dissection
