#include "ordering/matching.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "support/patterns.hpp"
#include "support/random.hpp"

namespace corbel::test {
namespace {

using Entries = std::map<std::pair<Index, Index>, double>;

constexpr double absent = -std::numeric_limits<double>::infinity();

struct Magnitudes {
  Magnitudes(Index n, Entries given) : entries(std::move(given)) {
    std::vector<std::pair<Index, Index>> places;
    for (const auto& [place, value] : entries) {
      places.push_back(place);
      values.push_back(value);
    }
    pattern = pattern_from_entries(n, places);
  }

  /// log2 of an entry, scaled if a scaling is given.
  [[nodiscard]] double level(Index i, Index j, const Scaling* scaling = nullptr) const {
    const auto entry = entries.find({i, j});
    if (entry == entries.end() || entry->second == 0) return absent;
    return std::log2(entry->second) + (scaling ? scaling->rows[i] + scaling->columns[j] : 0);
  }

  [[nodiscard]] double highest_level(const Scaling& scaling) const {
    double highest = absent;
    for (const auto& entry : entries) {
      highest = std::max(highest, level(entry.first.first, entry.first.second, &scaling));
    }
    return highest;
  }

  Entries entries;
  Pattern pattern;
  std::vector<double> values;
};

/// Entries between 2^-octaves and 2^octaves, and a few stored zeros.
Entries random_entries(Index n, int per_row, double octaves, bool symmetric, Random& random) {
  Entries entries;
  for (Index k = 0; k < n * per_row; ++k) {
    const Index i = random.below(n);
    const Index j = random.below(n);
    entries[{i, j}] = random.below(10) == 0 ? 0 : std::exp2(octaves * random.uniform());
    if (symmetric) entries[{j, i}] = entries[{i, j}];
  }
  return entries;
}

/// The size of a largest matching and, among those, the largest sum of levels, over all subsets.
std::pair<Index, double> best_matching(const Magnitudes& a) {
  const Index n = a.pattern.n;
  std::vector<double> sum(1U << n, absent);
  sum[0] = 0;
  for (Index i = 0; i < n; ++i) {
    for (auto taken = static_cast<unsigned>(sum.size()); taken-- > 0;) {
      for (const Index j : a.pattern.row(i)) {
        const unsigned more = taken | (1U << j);
        if (more != taken) sum[more] = std::max(sum[more], sum[taken] + a.level(i, j));
      }
    }
  }
  std::pair<Index, double> best{0, 0};
  for (unsigned taken = 0; taken < sum.size(); ++taken) {
    if (sum[taken] != absent) best = std::max(best, {std::popcount(taken), sum[taken]});
  }
  return best;
}

/// A scaling with no entry above 2 and none matched below 0.4 proves the matching nearly best.
void expect_sound(const Magnitudes& a, const RowMatching& matching) {
  auto rows = matching.row_of_column;
  std::sort(rows.begin(), rows.end());
  Index matched = 0;
  double lowest = 0;
  for (Index j = 0; j < a.pattern.n; ++j) {
    ASSERT_EQ(rows[j], j);
    const double level = a.level(matching.row_of_column[j], j, &matching.scaling);
    matched += level == absent ? 0 : 1;
    lowest = std::min(lowest, level);
  }
  EXPECT_EQ(matched, matching.structural_rank);
  EXPECT_LE(a.highest_level(matching.scaling), 1);
  EXPECT_TRUE(matched < a.pattern.n || lowest >= std::log2(0.4)) << lowest;
}

int widest_exponent(const Scaling& scaling) {
  int widest = 0;
  for (const auto* exponents : {&scaling.rows, &scaling.columns}) {
    for (const int exponent : *exponents) widest = std::max(widest, std::abs(exponent));
  }
  return widest;
}

TEST(Matching, AgreesWithExhaustiveSearch) {
  for (int seed = 0; seed < 2000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Index n = random.below(9);
    const double octaves = seed % 3 == 0 ? 1023 : 5 * (seed % 3 - 1);
    const Magnitudes a(n, random_entries(n, 1 + random.below(6), octaves, false, random));
    const RowMatching matching = match_rows(a.pattern, a.values, 1);
    expect_sound(a, matching);
    const auto [rank, best] = best_matching(a);
    EXPECT_EQ(matching.structural_rank, rank);
    double sum = 0;
    for (Index j = 0; j < n; ++j) sum += a.level(matching.row_of_column[j], j);
    EXPECT_TRUE(rank < n || sum >= best - 0.05 * n) << sum << " against " << best;
  }
}

TEST(Matching, TakesTheExtremesOfDouble) {
  constexpr double tiny = std::numeric_limits<double>::denorm_min();
  constexpr double huge = std::numeric_limits<double>::max();
  const Magnitudes a(2, {{{0, 0}, tiny}, {{0, 1}, huge}, {{1, 0}, tiny}, {{1, 1}, 1}});
  const RowMatching matching = match_rows(a.pattern, a.values, 1);
  expect_sound(a, matching);
  EXPECT_EQ(matching.row_of_column[0], 1);
}

TEST(Matching, PrefersTheDiagonalAmongEquals) {
  Entries entries;  // of rank one, so that every permutation has the same product
  for (Index k = 0; k < 400; ++k) entries[{k / 20, k % 20}] = (1 + k / 20 % 7) * (1.5 + k % 20);
  const Magnitudes a(20, entries);
  const RowMatching matching = match_rows(a.pattern, a.values, 1);
  EXPECT_TRUE(std::is_sorted(matching.row_of_column.begin(), matching.row_of_column.end()));
}

/// Large enough that the searches give way to an auction.
TEST(Matching, SolvesHardMatricesOfKnownRank) {
  constexpr Index n = 6000;
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Entries entries = random_entries(n, 5, seed, false, random);
    for (Index i = 0; i < n; ++i) {
      entries[{i, (7 * i + 1) % n}] = 0.5;
      if (seed > 3) entries[{3, i}] = entries[{i, 5}] = 20;
    }
    // These rows share one column, and have no other.
    const Index crowded = seed % 2 * 10;
    for (Index i = n - crowded; i < n; ++i) {
      entries.erase(entries.lower_bound({i, 0}), entries.lower_bound({i + 1, 0}));
      entries[{i, (7 * (n - 1) + 1) % n}] = 1;
    }
    const Magnitudes a(n, entries);
    const RowMatching matching = match_rows(a.pattern, a.values, 1);
    expect_sound(a, matching);
    EXPECT_EQ(matching.structural_rank, n - std::max(0, crowded - 1));
    EXPECT_LE(widest_exponent(matching.scaling), 30);
    EXPECT_EQ(match_rows(a.pattern, a.values, 3).row_of_column, matching.row_of_column);
  }
}

TEST(Matching, KeepsTheScalingOfAChainModerate) {
  constexpr Index n = 3000;
  Entries entries;
  for (Index i = 0; i < n; ++i) {
    entries[{i, i}] = 1;
    if (i > 0) entries[{i - 1, i}] = 2;
  }
  const Magnitudes a(n, entries);
  const RowMatching matching = match_rows(a.pattern, a.values, 1);
  EXPECT_LE(widest_exponent(matching.scaling), 30);
  EXPECT_LE(a.highest_level(matching.scaling), 1);
  for (Index i = 0; i < n; ++i) ASSERT_GE(a.level(i, i, &matching.scaling), -2.1);
}

TEST(Matching, PairsAreLargeAndNeeded) {
  for (int seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Index n = random.below(10);
    const Magnitudes a(n, random_entries(n, 1 + random.below(3), seed % 4 * 100, true, random));
    const PairMatching pairs = match_pairs(a.pattern, a.values, 1);
    EXPECT_EQ(pairs.structural_rank, best_matching(a).first);
    EXPECT_EQ(pairs.scaling.rows, pairs.scaling.columns);
    EXPECT_LE(a.highest_level(pairs.scaling), 1);
    for (Index i = 0; i < n; ++i) {
      const Index j = pairs.partner[i];
      if (j == none) continue;
      ASSERT_TRUE(pairs.partner[j] == i ||
                  (pairs.partner[j] == none && a.level(j, j, &pairs.scaling) >= -5.1));
      EXPECT_GT(a.level(i, j, &pairs.scaling), pairs.structural_rank == n ? -1.1 : absent);
      EXPECT_LT(std::min(a.level(i, i, &pairs.scaling), a.level(j, j, &pairs.scaling)), -4);
    }
  }
}

TEST(Matching, PairsEveryConstraintOfASaddlePoint) {
  constexpr Index unknowns = 4000;
  constexpr Index constraints = 3000;
  Random random(1);
  Entries entries = random_entries(unknowns, 2, 1, true, random);
  for (Index i = 0; i < unknowns; ++i) entries[{i, i}] = 100;
  for (Index c = 0; c < constraints; ++c) {
    for (const Index j : {c, random.below(unknowns), random.below(unknowns)}) {
      entries[{unknowns + c, j}] = entries[{j, unknowns + c}] = 2 + random.uniform();
    }
  }
  const Magnitudes a(unknowns + constraints, entries);
  const PairMatching pairs = match_pairs(a.pattern, a.values, 2);
  EXPECT_GE(std::count(pairs.partner.begin(), pairs.partner.end(), none), unknowns - constraints);
  EXPECT_LE(a.highest_level(pairs.scaling), 1);
  for (Index i = unknowns; i < a.pattern.n; ++i) {
    ASSERT_GE(a.level(i, pairs.partner[i], &pairs.scaling), -3);
  }
}

TEST(Matching, ALongConstraintOnlyFollowsAShortStrongRow) {
  Entries entries;
  for (Index i = 0; i < 4; ++i) entries[{i, i}] = entries[{i, 4}] = entries[{4, i}] = 1;
  const Magnitudes a(5, entries);
  const PairMatching pairs = match_pairs(a.pattern, a.values, 1);
  EXPECT_NE(pairs.partner[4], none);
  EXPECT_EQ(std::count(pairs.partner.begin(), pairs.partner.end(), none), 4);
}

TEST(Matching, IsSkippedForAHealthyDiagonal) {
  const auto is_weak = [](double first, double coupling, double second) {
    const Magnitudes a(2, {{{0, 0}, first}, {{0, 1}, coupling}, {{1, 1}, second}});
    return diagonal_is_weak(a.pattern, a.values, 1);
  };
  EXPECT_FALSE(is_weak(2, 1.6, 2));
  EXPECT_FALSE(is_weak(1e300, 1, 1e-300));
  EXPECT_TRUE(is_weak(1e-4, 1, 1));
  EXPECT_TRUE(is_weak(1, 0, 0));
  const Magnitudes hollow(2, {{{0, 1}, 1}, {{1, 0}, 1}});
  EXPECT_TRUE(diagonal_is_weak(hollow.pattern, hollow.values, 1));
}

}  // namespace
}  // namespace corbel::test
