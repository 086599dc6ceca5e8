#include "ordering/minimum_degree.hpp"

#include <gtest/gtest.h>

#include "graphs.hpp"

namespace corbel::test {
namespace {

TEST(MinimumDegree, PermutesAwkwardGraphsWithAndWithoutWeights) {
  Random random(2);
  for (auto& [name, graph] : awkward_graphs()) {
    EXPECT_TRUE(is_permutation_of(graph.n, minimum_degree(graph))) << name;
    for (Index v = 0; v < graph.n; ++v) graph.weights.push_back(1 + random.below(2));
    EXPECT_TRUE(is_permutation_of(graph.n, minimum_degree(graph))) << name;
  }
}

TEST(MinimumDegree, LeavesNoFillInATree) {
  Random random(3);
  const Graph tree = power_law_graph(400, 1, random);
  EXPECT_EQ(factor_in_order(tree, minimum_degree(tree)).fill, 0);
}

TEST(MinimumDegree, HalvesTheFillOfABandOrder) {
  const Graph grid = grid_graph(50, 50, 1);
  std::vector<Index> natural(grid.n);
  std::iota(natural.begin(), natural.end(), 0);
  EXPECT_LT(factor_in_order(grid, minimum_degree(grid)).fill,
            factor_in_order(grid, natural).fill / 2);
}

TEST(MinimumDegree, CountsNeighboursByWeight) {
  // In a ring of four, a heavy vertex has light neighbours, and so the least degree.
  Graph ring = graph_of_edges(4, {{0, 1}, {1, 2}, {2, 3}, {3, 0}});
  ring.weights = {5, 1, 5, 1};
  EXPECT_EQ(minimum_degree(ring)[0] % 2, 0);
  ring.weights = {1, 5, 1, 5};
  EXPECT_EQ(minimum_degree(ring)[0] % 2, 1);
}

}  // namespace
}  // namespace corbel::test
