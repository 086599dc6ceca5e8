#include "ordering/nested_dissection.hpp"

#include <stdexcept>

#include <gtest/gtest.h>

#include "graphs.hpp"
#include "ordering/minimum_degree.hpp"

namespace corbel::test {
namespace {

Factor dissected(const Graph& graph) { return factor_in_order(graph, nested_dissection(graph, 2)); }

double flops_over_minimum_degree(const Graph& graph) {
  return dissected(graph).flops / factor_in_order(graph, minimum_degree(graph)).flops;
}

TEST(NestedDissection, MakesOneCallAsideAndPassesOnItsException) {
  const Graph grid = grid_graph(30, 30, 1);
  for (const int threads : {1, 3}) {
    int calls = 0;
    EXPECT_EQ(nested_dissection(grid, threads, [&] { ++calls; }), nested_dissection(grid, 1));
    EXPECT_EQ(calls, 1);
    EXPECT_THROW(nested_dissection(grid, threads, [] { throw std::range_error("aside"); }),
                 std::range_error);
  }
}

TEST(NestedDissection, PermutesAwkwardGraphsWithLittleMoreWorkThanMinimumDegree) {
  for (const auto& [name, graph] : awkward_graphs()) {
    const Array<Index> order = nested_dissection(graph, 2);
    ASSERT_TRUE(is_permutation_of(graph.n, order)) << name;
    // A chain's shallow tree costs one more entry in each column: 9 flops for 4.
    EXPECT_LE(factor_in_order(graph, order).flops,
              2.3 * factor_in_order(graph, minimum_degree(graph)).flops)
        << name;
  }
}

TEST(NestedDissection, PermutesRandomWeightedGraphs) {
  for (int seed = 0; seed < 150; ++seed) {
    Random random(seed);
    const Index n = 2 + random.below(900);
    Graph graph = seed % 2 == 0 ? random_graph(n, random.below(6 * n), random)
                                : power_law_graph(n, 1 + random.below(4), random);
    if (seed % 5 == 0) graph = with_blocks(graph, 2);
    for (Index v = 0; v < graph.n && seed % 3 == 0; ++v) {
      graph.weights.push_back(random.below(100) == 0 ? 100'000 : 1 + random.below(2));
    }
    EXPECT_TRUE(is_permutation_of(graph.n, nested_dissection(graph, 1))) << "seed " << seed;
  }
}

TEST(NestedDissection, DoesNotDependOnTheThreadCount) {
  Random random(4);
  // Large enough that every pass is cut into several chunks.
  for (const Graph& graph : {grid_graph(48, 48, 48), power_law_graph(30'000, 2, random),
                             with_blocks(point_cloud_graph(4000, 12, random), 3)}) {
    const Array<Index> serial = nested_dissection(graph, 1);
    EXPECT_TRUE(is_permutation_of(graph.n, serial));
    for (const int threads : {2, 3, 8}) {
      EXPECT_TRUE(nested_dissection(graph, threads) == serial) << threads << " threads";
    }
  }
}

TEST(NestedDissection, MayBeCalledFromAParallelRegion) {
  const Graph graph = grid_graph(60, 60, 1);
  std::array<Array<Index>, 2> orders;
#pragma omp parallel for num_threads(2)
  for (int k = 0; k < 2; ++k) orders[k] = nested_dissection(graph, 2);
  EXPECT_TRUE(orders[0] == nested_dissection(graph, 1));
  EXPECT_TRUE(orders[1] == orders[0]);
}

TEST(NestedDissection, BeatsMinimumDegreeOnMeshes) {
  Random random(5);
  EXPECT_LT(flops_over_minimum_degree(grid_graph(150, 150, 1)), 0.8);
  EXPECT_LT(flops_over_minimum_degree(grid_graph(24, 24, 24)), 0.4);
  EXPECT_LT(flops_over_minimum_degree(point_cloud_graph(6000, 20, random)), 0.6);
}

TEST(NestedDissection, DoesNotRelyOnTheNumbering) {
  Random random(6);
  std::vector<Index> shuffle(8000);
  for (Index v = 0; v < 8000; ++v) {
    shuffle[v] = v;
    std::swap(shuffle[v], shuffle[random.below(v + 1)]);
  }
  Edges edges = grid_edges(20, 20, 20);
  for (auto& edge : edges) edge = {shuffle[edge.first], shuffle[edge.second]};
  EXPECT_LT(dissected(graph_of_edges(8000, edges)).flops,
            1.15 * dissected(grid_graph(20, 20, 20)).flops);
}

TEST(NestedDissection, GivesBandsAShallowTree) {
  // A leaf may be one chain of 128. The longer band outruns the distances that level sets hold.
  EXPECT_LT(dissected(band_graph(150'000, 1)).height, 150);
  EXPECT_LT(dissected(band_graph(20'000, 5)).height, 200);
}

TEST(NestedDissection, PutsDenseRowsLast) {
  const Index n = 2500;
  Edges edges = grid_edges(50, 50, 1, 1);
  for (Index v = 1; v <= n; ++v) edges.emplace_back(0, v);
  const Graph graph = graph_of_edges(n + 1, edges);
  const Array<Index> order = nested_dissection(graph, 2);
  EXPECT_EQ(order.back(), 0);
  EXPECT_EQ(factor_in_order(graph, order).fill, dissected(grid_graph(50, 50, 1)).fill);
}

TEST(NestedDissection, OrdersComponentsApart) {
  Edges edges;
  for (Index k = 0; k < 7; ++k) {
    const Edges one = grid_edges(12, 12, 12, k * 1728);
    edges.insert(edges.end(), one.begin(), one.end());
  }
  EXPECT_LT(dissected(graph_of_edges(7 * 1728, edges)).flops,
            7 * 1.15 * dissected(grid_graph(12, 12, 12)).flops);
}

TEST(NestedDissection, TreatsIndistinguishableRowsAsOneWeightedVertex) {
  Graph nodes = grid_graph(12, 12, 12);
  const Array<Index> rows = nested_dissection(with_blocks(nodes, 3), 2);
  nodes.weights.assign(nodes.n, 3);
  Array<Index> expected;
  for (const Index v : nested_dissection(nodes, 2)) {
    for (Index k = 0; k < 3; ++k) expected.push_back((3 * v) + k);
  }
  EXPECT_TRUE(rows == expected);
}

TEST(NestedDissection, CutsWhereVerticesAreLight) {
  // Only the line x = 24 is light, and it is neither central nor the shortest way across.
  Graph graph = grid_graph(60, 60, 1);
  for (Index v = 0; v < graph.n; ++v) graph.weights.push_back(v % 60 == 24 ? 1 : 4);
  const Array<Index> order = nested_dissection(graph, 2);
  for (const Index v : std::span(order).last(60)) EXPECT_EQ(v % 60, 24);
}

}  // namespace
}  // namespace corbel::test
