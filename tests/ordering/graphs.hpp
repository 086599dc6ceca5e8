// Graphs to order, and a plain symbolic factorization to judge the orders by.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ordering/graph.hpp"
#include "support/random.hpp"

namespace corbel::test {

using Edges = std::vector<std::pair<Index, Index>>;

/// Loops and repeated edges are dropped.
inline Graph graph_of_edges(Index n, const Edges& edges) {
  std::vector<std::vector<Index>> lists(n);
  for (const auto& [u, v] : edges) {
    if (u == v) continue;
    lists[u].push_back(v);
    lists[v].push_back(u);
  }
  Graph graph;
  graph.n = n;
  for (auto& list : lists) {
    std::sort(list.begin(), list.end());
    graph.neighbours.insert(graph.neighbours.end(), list.begin(),
                            std::unique(list.begin(), list.end()));
    graph.starts.push_back(std::ssize(graph.neighbours));
  }
  return graph;
}

/// A box of vertices, numbered from `first`, each joined to its six nearest.
inline Edges grid_edges(Index nx, Index ny, Index nz, Index first = 0) {
  Edges edges;
  for (Index v = 0; v < nx * ny * nz; ++v) {
    if (v % nx > 0) edges.emplace_back(first + v, first + v - 1);
    if (v / nx % ny > 0) edges.emplace_back(first + v, first + v - nx);
    if (v >= nx * ny) edges.emplace_back(first + v, first + v - (nx * ny));
  }
  return edges;
}

inline Graph grid_graph(Index nx, Index ny, Index nz) {
  return graph_of_edges(nx * ny * nz, grid_edges(nx, ny, nz));
}

inline Graph band_graph(Index n, Index width) {
  Edges edges;
  for (Index v = 0; v < n; ++v) {
    for (Index u = std::max(v - width, 0); u < v; ++u) edges.emplace_back(u, v);
  }
  return graph_of_edges(n, edges);
}

inline Graph random_graph(Index n, Index edge_count, Random& random) {
  Edges edges(edge_count);
  for (auto& edge : edges) edge = {random.below(n), random.below(n)};
  return graph_of_edges(n, edges);
}

/// Each new vertex joins `links` others, chosen in proportion to their degrees.
inline Graph power_law_graph(Index n, Index links, Random& random) {
  Edges edges{{0, 1}};
  for (Index v = 2; v < n; ++v) {
    for (Index k = 0; k < links; ++k) {
      const auto edge = edges[random.below(static_cast<Index>(edges.size()))];
      edges.emplace_back(v, random.below(2) == 0 ? edge.first : edge.second);
    }
  }
  return graph_of_edges(n, edges);
}

/// Random points in a cube, in no order, each joined to about `degree` near ones.
inline Graph point_cloud_graph(Index n, double degree, Random& random) {
  std::vector<std::array<double, 3>> points(n);
  for (auto& point : points) point = {random.uniform(), random.uniform(), random.uniform()};
  const double radius = std::cbrt(degree * 6 / (std::numbers::pi * n));
  Edges edges;
  for (Index v = 0; v < n; ++v) {
    for (Index u = 0; u < v; ++u) {
      double square = 0;
      for (int k = 0; k < 3; ++k) square += std::pow(points[u][k] - points[v][k], 2);
      if (square < radius * radius) edges.emplace_back(u, v);
    }
  }
  return graph_of_edges(n, edges);
}

/// Each of the first `hubs` vertices is joined to each of the rest.
inline Graph bipartite_graph(Index n, Index hubs) {
  Edges edges;
  for (Index v = hubs; v < n; ++v) {
    for (Index hub = 0; hub < hubs; ++hub) edges.emplace_back(hub, v);
  }
  return graph_of_edges(n, edges);
}

/// Vertex v becomes the clique of rows [v size, (v + 1) size).
inline Graph with_blocks(const Graph& graph, Index size) {
  Edges edges;
  for (Index row = 0; row < graph.n * size; ++row) {
    for (Index k = 0; k < size; ++k) {
      edges.emplace_back(row, (row / size * size) + k);
      for (const Index u : graph.adjacent(row / size)) edges.emplace_back(row, (u * size) + k);
    }
  }
  return graph_of_edges(graph.n * size, edges);
}

/// Shapes that have tripped orderings up, by name.
inline std::vector<std::pair<std::string, Graph>> awkward_graphs() {
  Random random(1);
  return {{"no vertices", Graph{}},
          {"one vertex", graph_of_edges(1, {})},
          {"no edges", graph_of_edges(1000, {})},
          {"one edge", band_graph(2, 1)},
          {"star", bipartite_graph(3000, 1)},
          {"three hubs", bipartite_graph(3000, 3)},
          {"complete bipartite", bipartite_graph(400, 190)},
          {"clique", band_graph(300, 300)},
          {"near clique", random_graph(200, 80'000, random)},
          {"chain", band_graph(5000, 1)},
          {"scattered", random_graph(9000, 4500, random)},
          {"expander", random_graph(3000, 12'000, random)},
          {"tree", power_law_graph(5000, 1, random)},
          {"power law", power_law_graph(5000, 3, random)}};
}

inline bool is_permutation_of(Index n, std::span<const Index> order) {
  std::vector<Index> sorted(order.begin(), order.end());
  std::sort(sorted.begin(), sorted.end());
  std::vector<Index> identity(n);
  std::iota(identity.begin(), identity.end(), 0);
  return sorted == identity;
}

struct Factor {
  Offset fill = 0;  ///< Entries of L that the graph has no edge for.
  double flops = 0;
  Index height = 0;  ///< Of the elimination tree.
};

/// Finds each row of L by climbing the elimination tree from the row's entries.
inline Factor factor_in_order(const Graph& graph, std::span<const Index> order) {
  std::vector<Index> column(graph.n);
  for (Index j = 0; j < graph.n; ++j) column[order[j]] = j;
  std::vector<Index> parent(graph.n, none);
  std::vector<Index> last_row(graph.n, none);
  std::vector<Index> counts(graph.n, 1);
  for (Index i = 0; i < graph.n; ++i) {
    for (const Index u : graph.adjacent(order[i])) {
      for (Index j = column[u]; j < i && last_row[j] != i; j = parent[j]) {
        last_row[j] = i;
        ++counts[j];
        if (parent[j] == none) parent[j] = i;
      }
    }
  }
  Factor factor{.fill = -graph.starts[graph.n] / 2};
  std::vector<Index> heights(graph.n, 1);
  for (Index j = 0; j < graph.n; ++j) {
    factor.fill += counts[j] - 1;
    factor.flops += std::pow(counts[j], 2);
    factor.height = std::max(factor.height, heights[j]);
    if (parent[j] != none) heights[parent[j]] = std::max(heights[parent[j]], heights[j] + 1);
  }
  return factor;
}

}  // namespace corbel::test
