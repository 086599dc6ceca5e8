#include "ordering/dissection/parts.hpp"

namespace corbel::dissection {
namespace {

/// Vertices, and the sum of their degrees, on each side.
struct Tally {
  std::array<Index, 3> vertices{};
  std::array<Offset, 3> edges{};
};

/// For each chunk, the tally of all that precede it; and last, that of the whole graph.
std::span<Tally> tally_chunks(const Subgraph& graph, std::span<const Side> sides,
                              const Chunks& chunks, Team& team, Scratch& scratch) {
  const auto tallies = scratch.filled<Tally>(chunks.count() + 1, {});
  team.for_each(chunks.count(), [&](Index chunk) {
    Tally tally;
    for (Index v = chunks.begin(chunk), end = chunks.end(chunk); v < end; ++v) {
      ++tally.vertices[sides[v]];
      tally.edges[sides[v]] += graph.vertices[v].degree;
    }
    tallies[chunk + 1] = tally;
  });
  for (Index chunk = 0; chunk < chunks.count(); ++chunk) {
    for (const Side side : {left, right, middle}) {
      tallies[chunk + 1].vertices[side] += tallies[chunk].vertices[side];
      tallies[chunk + 1].edges[side] += tallies[chunk].edges[side];
    }
  }
  return tallies;
}

}  // namespace

PartStore::PartStore(const Subgraph& whole, Team& team) {
  for (Layer& layer : layers_) {
    layer.vertices.resize(whole.n);
    layer.neighbours.resize(whole.edges);
    layer.labels.resize(whole.n);
    layer.distances.resize(whole.n);
  }
  root_ = {.graph = whole, .labels = layers_[0].labels, .distances = layers_[0].distances};
  Chunks(whole.n, whole.n).for_each_vertex(team, [&](Index v) { root_.labels[v] = v; });
}

std::array<Part, 2> PartStore::split(const Part& part, const Separator& separator,
                                     bool keep_distances, std::span<Index> order, Team& team) {
  const Subgraph& graph = part.graph;
  const std::span<const Side> sides = separator.sides;
  Scratch scratch(team);
  const Chunks chunks(graph.n, graph.n + graph.edges);
  const auto tallies = tally_chunks(graph, sides, chunks, team, scratch);
  const Tally& total = tallies.back();
  const std::array<Index, 3> firsts{part.first, part.first + total.vertices[left],
                                    part.first + total.vertices[left] + total.vertices[right]};
  const std::array<Offset, 2> first_edges{part.first_edge, part.first_edge + total.edges[left]};

  const auto renumbered = scratch.take<Index>(graph.n);  // Within its side; none in the separator.
  team.for_each(chunks.count(), [&](Index chunk) {
    std::array<Index, 3> next = tallies[chunk].vertices;
    for (Index v = chunks.begin(chunk), end = chunks.end(chunk); v < end; ++v) {
      renumbered[v] = next[sides[v]]++;
      if (sides[v] != middle) continue;
      order[firsts[middle] + renumbered[v]] = part.labels[v];
      renumbered[v] = none;
    }
  });

  Layer& layer = layers_[(part.depth + 1) % 2];
  const auto kept_edges = scratch.take<std::array<Offset, 2>>(chunks.count());
  team.for_each(chunks.count(), [&](Index chunk) {
    const std::array<Offset, 2> starts{tallies[chunk].edges[left], tallies[chunk].edges[right]};
    std::array<Offset, 2> next = starts;
    for (Index v = chunks.begin(chunk), end = chunks.end(chunk); v < end; ++v) {
      const Side side = sides[v];
      if (side == middle) continue;
      Index* const neighbours = layer.neighbours.data() + first_edges[side] + next[side];
      Index degree = 0;
      for (const Index u : graph.adjacent(v)) {
        const Index neighbour = renumbered[u];
        neighbours[degree] = neighbour;
        degree += neighbour == none ? 0 : 1;
      }
      const Index place = firsts[side] + renumbered[v];
      layer.vertices[place] = {next[side], degree, graph.vertices[v].weight};
      layer.labels[place] = part.labels[v];
      if (keep_distances) layer.distances[place] = part.distances[v];
      next[side] += degree;
    }
    kept_edges[chunk] = {next[left] - starts[left], next[right] - starts[right]};
  });

  const auto child = [&](Side side) {
    const Index n = total.vertices[side];
    Offset edges = 0;
    for (const auto& of_chunk : kept_edges) edges += of_chunk[side];
    return Part{.graph = {.n = n,
                          .weight = separator.weights[side],
                          .edges = edges,
                          .vertices = layer.vertices.data() + firsts[side],
                          .neighbours = layer.neighbours.data() + first_edges[side]},
                .first = firsts[side],
                .first_edge = first_edges[side],
                .depth = part.depth + 1,
                .labels = std::span(layer.labels).subspan(firsts[side], n),
                .distances = std::span(layer.distances).subspan(firsts[side], n)};
  };
  return {child(left), child(right)};
}

}  // namespace corbel::dissection
