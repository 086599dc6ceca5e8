#include "symbolic/analysis.hpp"

#include <corbel/error.hpp>

#include <numeric>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "support/patterns.hpp"
#include "support/random.hpp"
#include "symbolic/column_counts.hpp"
#include "symbolic/matrix_graph.hpp"
#include "symbolic/structure_check.hpp"
#include "symbolic/time_model.hpp"

namespace corbel::test {
namespace {

using Entries = std::vector<std::pair<Index, Index>>;

std::vector<Index> identity(Index n) {
  std::vector<Index> order(n);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

std::vector<Index> shuffled(Index n, Random& random) {
  auto order = identity(n);
  for (Index k = 1; k < n; ++k) std::swap(order[k], order[random.below(k + 1)]);
  return order;
}

/// Any shape of small pattern: sparse or dense, connected or not, with gaps in the diagonal.
Pattern any_pattern(Index n, bool symmetric, Random& random) {
  Entries entries;
  for (Index k = n * random.below(12) / 4; k > 0; --k) {
    const Index i = random.below(n);
    const Index j = random.below(4) == 0 ? random.below(std::min(n, 3)) : random.below(n);
    entries.emplace_back(i, j);
    if (symmetric) entries.emplace_back(j, i);
    if (random.below(2) == 0) entries.emplace_back(i, i);
  }
  return pattern_from_entries(n, entries);
}

/// Pairs rows that an entry joins or, with `anywhere`, any rows. Some pairs are one-way.
std::vector<Index> random_partners(const Pattern& pattern, std::span<const Index> border,
                                   bool anywhere, Random& random) {
  std::vector<Index> partner(pattern.n, none);
  for (const Index i : border) partner[i] = i;
  for (Index i = 0; i < pattern.n; ++i) {
    const auto row = pattern.row(i);
    if (row.empty()) continue;
    const Index j =
        anywhere ? random.below(pattern.n) : row[random.below(static_cast<Index>(row.size()))];
    if (i == j || partner[i] != none || partner[j] != none) continue;
    partner[i] = j;
    partner[j] = i;
  }
  for (const Index i : border) partner[i] = none;
  for (Index i = 0; i < pattern.n; ++i) {
    if (partner[i] != none && partner[partner[i]] == i && random.below(6) == 0) partner[i] = none;
  }
  return partner;
}

/// `hubs` dense rows, which are all that joins the others.
Pattern arrow_pattern(Index n, Index hubs) {
  Entries entries;
  for (Index i = hubs; i < n; ++i) {
    for (Index hub = 0; hub < hubs; ++hub) entries.emplace_back(i, hub);
  }
  return symmetrized(pattern_from_entries(n, entries));
}

Structure checked_analysis(const Pattern& pattern, const AnalysisRequest& request) {
  Structure structure = analyse_pattern(pattern, request).structure;
  check_structure(pattern, request, structure);
  return structure;
}

void expect_exact_fill(const Pattern& pattern, const Structure& s) {
  const Fill fill = dense_fill(pattern, s.row_order, s.column_order, s.n - s.border);
  EXPECT_EQ(s.factor_nonzeros, fill.nonzeros);
  EXPECT_EQ(s.cholesky_flops, fill.flops);
}

Index height_of(const Structure& s) {
  std::vector<Index> depth(s.fronts(), 1);
  for (Index f = s.fronts() - 1; f >= 0; --f) {
    if (s.parent[f] != none) depth[f] = depth[s.parent[f]] + 1;
  }
  return *std::max_element(depth.begin(), depth.end());
}

std::size_t most_children(const Structure& s) {
  std::size_t most = 0;
  for (Index f = 0; f < s.fronts(); ++f) most = std::max(most, s.children(f).size());
  return most;
}

TEST(Analysis, KeepsEveryPromiseOnRandomRequests) {
  for (int seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Index n = random.below(seed % 10 == 0 ? 400 : 40);
    AnalysisRequest request{.symmetric = random.below(3) > 0,
                            .device = random.below(2) == 0 ? Device::cpu : Device::gpu,
                            .ordering = static_cast<Ordering>(random.below(4))};
    const Pattern pattern = any_pattern(n, random.below(4) > 0, random);
    const auto permutation = shuffled(n, random);
    if (request.ordering == Ordering::given) request.permutation = permutation;
    const auto rows = shuffled(n, random);
    if (!request.symmetric && random.below(2) == 0) request.row_of_column = rows;
    auto border = shuffled(n, random);
    border.resize(random.below(3) == 0 ? random.below(n + 1) : 0);
    request.border = border;
    const auto partner = random_partners(pattern, border, random.below(4) == 0, random);
    if (request.symmetric && random.below(2) == 0) request.partner = partner;
    expect_exact_fill(pattern, checked_analysis(pattern, request));
  }
}

TEST(Analysis, GivenOrderKeepsItsFill) {
  Random random(1);
  const Pattern pattern = grid_pattern(15, 14);
  const auto order = shuffled(pattern.n, random);
  for (const Device device : {Device::cpu, Device::gpu}) {
    const auto [structure, ordering] = analyse_pattern(
        pattern, {.device = device, .ordering = Ordering::given, .permutation = order});
    EXPECT_EQ(ordering, Ordering::given);
    EXPECT_EQ(structure.factor_nonzeros, dense_fill(pattern, order, order, pattern.n).nonzeros);
  }
}

TEST(Analysis, PairsDoNotStraddlePivotBlocks) {
  const Pattern pattern = dense_pattern(4 * pivot_block_size + 1);
  const auto order = identity(pattern.n);
  std::vector<Index> partner(pattern.n, none);
  for (Index i = 1; i < pattern.n; ++i) partner[i] = i % 2 == 1 ? i + 1 : i - 1;
  const Structure s = checked_analysis(
      pattern, {.ordering = Ordering::given, .permutation = order, .partner = partner});
  EXPECT_EQ(s.fronts(), 1);
  expect_exact_fill(pattern, s);
}

TEST(Analysis, ParallelTreeAndCountsMatchDenseElimination) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Pattern pattern =
        seed % 2 == 0 ? grid_pattern(5 + seed, 20) : any_pattern(700, true, random);
    const Graph graph = graph_of({&pattern, {}}, 1).graph;
    const auto ordering = seed % 4 < 2 ? Ordering::nested_dissection : Ordering::minimum_degree;
    const auto order = analyse_pattern(pattern, {.ordering = ordering}).structure.column_order;
    const Index border = seed % 3 * 10;
    const int threads = 2 + seed % 5;
    const EliminationTree tree = elimination_tree(graph, order, border, threads);
    EXPECT_EQ(tree.forest.parent, elimination_tree(graph, order, border, 1).forest.parent);
    const ColumnCounts counts = column_counts(graph, tree, threads);
    const Fill fill = dense_fill(pattern, order, order, pattern.n - border);
    EXPECT_EQ(counts.nonzeros, fill.nonzeros);
    EXPECT_EQ(counts.flops, fill.flops);
  }
}

void expect_same_for_any_threads(const Pattern& pattern, AnalysisRequest request) {
  const Structure serial = checked_analysis(pattern, request);
  for (const int threads : {2, 7}) {
    request.threads = threads;
    const Structure s = analyse_pattern(pattern, request).structure;
    EXPECT_TRUE(s.column_order == serial.column_order && s.pivot_starts == serial.pivot_starts &&
                s.parent == serial.parent && s.update_positions == serial.update_positions &&
                s.update_in_parent == serial.update_in_parent && s.slots == serial.slots);
    EXPECT_EQ(s.cholesky_flops, serial.cholesky_flops);
    check_entries(pattern, s);
  }
}

TEST(Analysis, DoesNotDependOnThreads) {
  Random random(2);
  const Pattern grid = grid_pattern(210, 200);
  const std::vector<Index> border{5, 40000, 17};
  const auto partner = random_partners(grid, border, false, random);
  const Pattern unsymmetric = random_pattern(40000, 1, 3, false);
  for (const Device device : {Device::cpu, Device::gpu}) {
    expect_same_for_any_threads(grid, {.device = device});
    expect_same_for_any_threads(grid, {.device = device,
                                       .ordering = Ordering::minimum_degree,
                                       .partner = partner,
                                       .border = border});
    expect_same_for_any_threads(unsymmetric, {.symmetric = false, .device = device});
  }
}

TEST(Analysis, HandlesChainsDiagonalsAndDenseRows) {
  constexpr Index n = 100'000;
  const auto order = identity(n);
  for (const Device device : {Device::cpu, Device::gpu}) {
    const AnalysisRequest request{.device = device, .threads = 2};
    EXPECT_EQ(checked_analysis(arrow_pattern(n, 0), request).factor_nonzeros, n);
    EXPECT_EQ(checked_analysis(arrow_pattern(n, 2), request).factor_nonzeros, 3 * n - 3);
    const AnalysisRequest natural{
        .device = device, .ordering = Ordering::given, .permutation = order, .threads = 2};
    EXPECT_EQ(checked_analysis(grid_pattern(n, 1), natural).factor_nonzeros, 2 * n - 1);
  }
}

TEST(Analysis, GpuSumsManyChildrenInAShallowTree) {
  const Structure s = checked_analysis(arrow_pattern(50'000, 3), {.device = Device::gpu});
  EXPECT_LE(most_children(s), 2U * summing_fan_in);
  EXPECT_LE(height_of(s), 6);
  EXPECT_LE(s.fronts(), s.n / 8);
}

TEST(Analysis, GpuAvoidsATallTree) {
  const Analysis chain = analyse_pattern(grid_pattern(20'000, 1), {.device = Device::gpu});
  EXPECT_EQ(chain.ordering, Ordering::nested_dissection);
  EXPECT_LE(height_of(chain.structure), 12);
}

TEST(Analysis, AutomaticOrderingHasNearlyTheFewestFlops) {
  for (const Pattern& pattern : {grid_pattern(22, 22, 22), grid_pattern(6, 6, 2000)}) {
    const auto flops = [&](Ordering ordering) {
      return analyse_pattern(pattern, {.ordering = ordering}).structure.cholesky_flops;
    };
    EXPECT_LE(flops(Ordering::automatic),
              1.1 * std::min(flops(Ordering::minimum_degree), flops(Ordering::nested_dissection)));
  }
}

TEST(Analysis, RefusesListsThatDoNotFit) {
  const Pattern pattern = dense_pattern(3);
  for (const auto& list :
       std::vector<std::vector<Index>>{{0, 1}, {0, 1, 3}, {0, 1, 1}, {-2, 0, 1}}) {
    EXPECT_THROW(analyse_pattern(pattern, {.ordering = Ordering::given, .permutation = list}),
                 InputError);
    EXPECT_THROW(analyse_pattern(pattern, {.symmetric = false, .row_of_column = list}), InputError);
    EXPECT_THROW(analyse_pattern(pattern, {.partner = list}), InputError);
  }
  const std::vector<Index> partner{1, 0, none};
  const std::vector<Index> border{1};
  EXPECT_THROW(analyse_pattern(pattern, {.partner = partner, .border = border}), InputError);
}

}  // namespace
}  // namespace corbel::test
