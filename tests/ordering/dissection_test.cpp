// The pieces of nested dissection. A wrong separator still yields a permutation, only a worse one,
// so their invariants are checked here against plain recounts.
#include <atomic>
#include <map>
#include <new>

#include <gtest/gtest.h>

#include "graphs.hpp"
#include "ordering/dissection/coarsening.hpp"
#include "ordering/dissection/edge_cut.hpp"
#include "ordering/dissection/leaf_ordering.hpp"
#include "ordering/dissection/level_sets.hpp"
#include "ordering/dissection/multilevel.hpp"

namespace corbel::dissection {
namespace {

using Check = std::function<void(const Subgraph&, Team&, Scratch&)>;

void check_on(const Graph& graph, const Check& check) {
  std::vector<Vertex> vertices;
  Subgraph view{.n = graph.n, .edges = graph.starts.back(), .neighbours = graph.neighbours.data()};
  for (Index v = 0; v < graph.n; ++v) {
    const Index weight = graph.weights.empty() ? 1 : graph.weights[v];
    vertices.push_back({graph.starts[v], static_cast<Index>(graph.adjacent(v).size()), weight});
    view.weight += weight;
  }
  view.vertices = vertices.data();
  Team team(2);
  team.run([&] {
    Scratch scratch(team);
    check(view, team, scratch);
  });
}

void check_on_awkward_graphs(const Check& check) {
  test::Random random(7);
  for (auto& [name, graph] : test::awkward_graphs()) {
    if (graph.n < 3) continue;
    SCOPED_TRACE(name);
    for (Index v = 0; v < graph.n; ++v) graph.weights.push_back(1 + random.below(2));
    check_on(graph, check);
  }
}

void expect_valid(const Subgraph& graph, const Separator& separator) {
  SideWeights weights{};
  Index crossings = 0;
  for (Index v = 0; v < graph.n; ++v) {
    weights[separator.sides[v]] += graph.vertices[v].weight;
    for (const Index u : graph.adjacent(v)) {
      crossings += separator.sides[v] == left && separator.sides[u] == right ? 1 : 0;
    }
  }
  EXPECT_EQ(crossings, 0);
  EXPECT_EQ(weights, separator.weights);
}

/// The weight of the edges between each two groups of vertices.
std::map<std::pair<Index, Index>, float> edges_between(const Subgraph& graph,
                                                       const std::function<Index(Index)>& group) {
  std::map<std::pair<Index, Index>, float> sums;
  for (Index v = 0; v < graph.n; ++v) {
    Offset edge = graph.vertices[v].first;
    for (const Index u : graph.adjacent(v)) {
      if (group(u) != group(v)) sums[{group(u), group(v)}] += graph.edge_weight(edge);
      ++edge;
    }
  }
  return sums;
}

TEST(Coarsening, ShrinksEveryGraphAndConservesWeights) {
  check_on_awkward_graphs([](const Subgraph& fine, Team& team, Scratch& scratch) {
    const Coarsening coarse = coarsen(fine, 20, 1, team, scratch);
    EXPECT_LT(coarse.graph.n, 0.85 * fine.n);
    std::vector<Index> weights(coarse.graph.n);
    for (Index v = 0; v < fine.n; ++v) weights[coarse.cluster_of[v]] += fine.vertices[v].weight;
    for (Index c = 0; c < coarse.graph.n; ++c) {
      ASSERT_EQ(coarse.graph.vertices[c].weight, weights[c]);
      ASSERT_LE(weights[c], 20);
    }
    const auto expected = edges_between(fine, [&](Index v) { return coarse.cluster_of[v]; });
    EXPECT_TRUE(edges_between(coarse.graph, [](Index c) { return c; }) == expected);
    EXPECT_EQ(coarse.graph.edges, std::ssize(expected));
  });
}

TEST(EdgeCut, KeepsCountOfItsEdgesAndIsCoveredByASeparator) {
  check_on_awkward_graphs([](const Subgraph& fine, Team& team, Scratch& scratch) {
    const Subgraph graph = coarsen(fine, 20, 1, team, scratch).graph;
    EdgeCut cut = EdgeCut::in(scratch, graph.n);
    grow(graph, 0, cut, team);
    auto sums = edges_between(graph, [&](Index v) { return cut.sides[v]; });
    EXPECT_EQ(cut.size, (sums[{left, right}]));
    Separator separator = Separator::in(scratch, graph.n);
    cover(graph, cut, separator);
    expect_valid(graph, separator);
  });
}

TEST(Multilevel, SeparatesUnderBothGuides) {
  check_on_awkward_graphs([](const Subgraph& graph, Team& team, Scratch& scratch) {
    std::array runs{dissection::Run{Guide::edges, Separator::in(scratch, graph.n)},
                    dissection::Run{Guide::vertices, Separator::in(scratch, graph.n)}};
    separate_multilevel(graph, runs, 2, 1, team);
    for (const auto& run : runs) expect_valid(graph, run.separator);
  });
}

TEST(Separator, RefinementThinsAThickOne) {
  check_on(test::grid_graph(40, 10, 1), [](const Subgraph& graph, Team& team, Scratch& scratch) {
    Separator separator{.sides = scratch.take<Side>(graph.n), .weights = {180, 180, 40}};
    for (Index v = 0; v < graph.n; ++v) {
      separator.sides[v] = v % 40 < 18 ? left : v % 40 < 22 ? middle : right;
    }
    refine(graph, separator, team);
    expect_valid(graph, separator);
    EXPECT_EQ(separator.weights[middle], 10);
  });
}

TEST(LevelSets, FindTheDiagonalPlaneOfACube) {
  check_on(test::grid_graph(11, 11, 11), [](const Subgraph& graph, Team& team, Scratch& scratch) {
    Separator separator = Separator::in(scratch, graph.n);
    const auto distances = scratch.take<Distances>(graph.n);
    measure_distances(graph, find_landmarks(graph, separator, team), distances, team);
    ASSERT_TRUE(separate_by_level_set(graph, distances, separator, team));
    expect_valid(graph, separator);
    EXPECT_EQ(separator.weights[middle], 91);  // Points with x + y + z = 15; a face has 121.
  });
}

TEST(LeafOrdering, EliminatesAwayFromItsHalo) {
  // Only the order from the free end of the chain leaves no fill towards vertex 0.
  const Graph chain = test::band_graph(6, 1);
  check_on(chain, [](const Subgraph& graph, Team& team, Scratch& /*scratch*/) {
    std::vector<Index> order(5);
    order_leaf(graph, std::array{1, 2, 3, 4, 5}, order, team);
    EXPECT_EQ(order, (std::vector{5, 4, 3, 2, 1}));
  });
}

TEST(Team, RunsNestedWorkOnceAndCarriesExceptionsOut) {
  for (const int threads : {1, 3}) {
    Team team(threads);
    std::atomic<Index> sum = 0;
    const auto add_all = [&] { team.for_each(10, [&](Index k) { sum += k; }); };
    team.run([&] { team.for_each(4, [&](Index /*k*/) { team.spawn(add_all); }); });
    EXPECT_EQ(sum, 180);
    const auto fail = [&] { team.for_each(10, [](Index /*k*/) { throw std::bad_alloc(); }); };
    EXPECT_THROW(team.run([&] { team.spawn(fail); }), std::bad_alloc);
  }
}

}  // namespace
}  // namespace corbel::dissection
