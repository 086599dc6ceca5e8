// Shares are checked against the Structure that they were cut from, and against the pattern.
#include <corbel/error.hpp>

#include <cmath>
#include <map>
#include <numeric>

#include "support/patterns.hpp"
#include "symbolic/distribution/dissection.hpp"
#include "symbolic/distribution/forecast.hpp"
#include "symbolic/structure_check.hpp"

namespace corbel::test {
namespace {

using namespace distribution;

std::vector<Share> shares_of(const Structure& whole, int ranks, Device device = Device::cpu) {
  const ShareMaker maker(whole, distribute(whole, ranks, device));
  std::vector<Share> shares;
  shares.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) shares.push_back(unpack(pack(maker.share(rank))));
  return shares;
}

Pattern band_pattern(Index n, Index width) {
  std::vector<std::pair<Index, Index>> entries;
  for (Index i = 0; i < n; ++i) {
    for (Index j = std::max(0, i - width); j < i; ++j) entries.emplace_back(i, j);
  }
  return symmetrized(pattern_from_entries(n, entries));
}

/// A dense tip, and many rows that each touch a few of its rows.
Pattern star_pattern(Index leaves, Index tip) {
  std::vector<std::pair<Index, Index>> entries;
  for (Index i = 0; i < tip; ++i) {
    for (Index j = 0; j < i; ++j) entries.emplace_back(leaves + i, leaves + j);
  }
  for (Index i = 0; i < leaves; ++i) {
    for (const Index step : {1, 7, 31}) entries.emplace_back(i, leaves + i * step % tip);
  }
  return symmetrized(pattern_from_entries(leaves + tip, entries));
}

Structure in_natural_order(const Pattern& pattern) {
  std::vector<Index> order(pattern.n);
  std::iota(order.begin(), order.end(), 0);
  return analyse_pattern(pattern, {.ordering = Ordering::given, .permutation = order}).structure;
}

Index position_in(const TopFront& front, Index row) {
  return row < front.pivots ? front.first_pivot + row
                            : front.update_positions.at(row - front.pivots);
}

/// Follows every entry, pivot and update row of all shares back to the whole matrix.
class ShareCheck {
 public:
  ShareCheck(const Pattern& pattern, const Structure& whole)
      : pattern_(pattern), whole_(whole), taken_(pattern.size()), held_(pattern.n) {}

  void run(const std::vector<Share>& shares) {
    for (const Share& share : shares) {
      for (const Index position : share.positions) ++held_.at(position);
      for (Index k = 0; k < std::ssize(share.subtrees); ++k) check_subtree(share, k);
      for (Index k = 0; k < std::ssize(share.fronts); ++k) check_front(share, k);
    }
    EXPECT_EQ(held_, std::vector<int>(pattern_.n, 1));
    for (Offset k = 0; k < pattern_.size(); ++k) {
      ASSERT_EQ(taken_[k], whole_.slots[k] == none ? 0 : 1) << "entry " << k;
    }
    for (const auto& [front, missing] : absent_) EXPECT_EQ(missing, 0) << "front " << front;
  }

 private:
  void check_entry(Offset source, Index row, Index column) {
    ++taken_.at(source);
    const Index i = whole_.row_order[row];
    ASSERT_TRUE(source >= pattern_.starts[i] && source < pattern_.starts[i + 1]);
    ASSERT_EQ(pattern_.columns[source], whole_.column_order[column]);
  }

  void check_link(const TopFront& parent, bool is_top, Index index,
                  std::span<const Index> updates) {
    const auto child = std::ranges::find_if(
        parent.children, [&](const Child& c) { return c.is_top == is_top && c.index == index; });
    ASSERT_NE(child, parent.children.end());
    ASSERT_EQ(child->rows_in_parent.size(), updates.size());
    for (std::size_t i = 0; i < updates.size(); ++i) {
      ASSERT_EQ(position_in(parent, child->rows_in_parent[i]), updates[i]);
    }
    --absent_[parent.id];
  }

  void check_subtree(const Share& share, Index index) {
    const Subtree& subtree = share.subtrees[index];
    const Structure& s = *subtree.structure;
    ASSERT_NO_FATAL_FAILURE(check_tree(s));
    ASSERT_NO_FATAL_FAILURE(check_update_rows(s));
    ASSERT_EQ(std::ssize(s.entry_starts), s.n + 1);
    const std::vector<Index> owner = owners_of(s);
    for (Index k = 0; k < s.n; ++k) {
      const auto global = [&](Index row) {
        return subtree.positions.at(test::position_in(s, owner[k], row));
      };
      for (Offset e = s.entry_starts[k]; e < s.entry_starts[k + 1]; ++e) {
        check_entry(share.sources.at(subtree.first_entry + e), global(s.entries[e].row),
                    global(s.entries[e].column));
      }
    }
    ASSERT_EQ(subtree.parent == none, s.border == 0);
    if (s.border == 0) return;
    check_link(share.fronts.at(subtree.parent), false, index,
               std::span(subtree.positions).last(s.border));
  }

  void check_front(const Share& share, Index index) {
    const TopFront& front = share.fronts[index];
    ASSERT_TRUE(front.grid.contains(share.rank));
    ASSERT_LE(front.grid.first_rank + front.grid.size(), share.ranks);
    for (Offset e = 0; e < std::ssize(front.entries); ++e) {
      const auto [row, column] = front.entries[e];
      ASSERT_EQ(front.grid.owner(row, column), share.rank);
      check_entry(share.sources.at(front.first_entry + e), position_in(front, row),
                  position_in(front, column));
    }
    for (const Child& child : front.children) {
      ASSERT_TRUE(front.grid.contains(child.grid.first_rank));
      ASSERT_TRUE(front.grid.contains(child.grid.first_rank + child.grid.size() - 1));
      ASSERT_EQ(child.index != none, child.grid.contains(share.rank));
      if (front.grid.leader() == share.rank) absent_[front.id] += child.grid.size();
    }
    if (front.parent == none) return;
    ASSERT_GT(front.parent, index);
    check_link(share.fronts.at(front.parent), true, index, front.update_positions);
  }

  const Pattern& pattern_;
  const Structure& whole_;
  std::vector<int> taken_;
  std::vector<int> held_;
  std::map<Index, int> absent_;  ///< top front -> ranks that should send to it, less those that do
};

std::vector<Forecast> forecasts_of(const std::vector<Share>& shares) {
  std::vector<Forecast> forecasts;
  forecasts.reserve(shares.size());
  for (const Share& share : shares) {
    forecasts.push_back(forecast(share, 8, [](const Structure& s) {
      return SubtreeBytes{8 * s.factor_nonzeros, 8 * s.factor_nonzeros};
    }));
  }
  return forecasts;
}

/// The most flops of a rank, over the mean.
double imbalance(const std::vector<Share>& shares) {
  double most = 0;
  double sum = 0;
  for (const Forecast& rank : forecasts_of(shares)) {
    most = std::max(most, rank.flops);
    sum += rank.flops;
  }
  return most * static_cast<double>(shares.size()) / sum;
}

TEST(Distribution, SharesHoldEveryEntryAndRowOnce) {
  const std::vector<Pattern> patterns{Pattern{},
                                      dense_pattern(1),
                                      dense_pattern(90),
                                      band_pattern(300, 0),
                                      band_pattern(500, 1),
                                      grid_pattern(10, 9, 8),
                                      random_pattern(400, 1, 1),
                                      random_pattern(300, 3, 2),
                                      star_pattern(600, 70)};
  for (const Pattern& pattern : patterns) {
    for (const Device device : {Device::cpu, Device::gpu}) {
      const Structure whole =
          analyse_pattern(pattern, {.symmetric = device == Device::cpu, .device = device})
              .structure;
      for (const int ranks : {1, 2, 3, 4, 13, 512}) {
        SCOPED_TRACE(testing::Message() << pattern.n << " rows on " << ranks << " ranks");
        ShareCheck(pattern, whole).run(shares_of(whole, ranks, device));
      }
    }
  }
}

TEST(Distribution, BalancesAMeshOnAnyNumberOfRanks) {
  const Structure whole = analyse_pattern(grid_pattern(30, 30, 30), {}).structure;
  for (const int ranks : {2, 3, 4, 7, 16}) {
    EXPECT_LT(imbalance(shares_of(whole, ranks)), 1.25) << ranks << " ranks";
  }
}

TEST(Distribution, LeavesNoRankWaitingLongForAnother) {
  const Structure whole = analyse_pattern(grid_pattern(30, 30, 30), {}).structure;
  for (const int ranks : {4, 7, 16}) {
    // A front starts when the last of its ranks is free, and time is measured in flops.
    std::vector<double> clocks;
    for (const Share& share : shares_of(whole, ranks)) clocks.push_back(share.subtree_flops());
    for (const auto& [front, parent, grid] : distribute(whole, ranks, Device::cpu).top) {
      const std::span members = std::span(clocks).subspan(grid.first_rank, grid.size());
      const double updates = whole.updates(front);
      const double flops = (std::pow(whole.pivots(front) + updates, 3) - std::pow(updates, 3)) / 3;
      std::ranges::fill(members, std::ranges::max(members) + flops / grid.size());
    }
    EXPECT_LT(std::ranges::max(clocks), 1.15 * whole.cholesky_flops / ranks) << ranks << " ranks";
  }
}

TEST(Distribution, SharesAChainOnlyIfItsFrontsAreLarge) {
  EXPECT_LT(imbalance(shares_of(in_natural_order(band_pattern(2000, 300)), 4)), 1.25);
  for (const Share& share : shares_of(in_natural_order(band_pattern(50'000, 1)), 4)) {
    EXPECT_LT(share.fronts.size(), 50U);
  }
}

TEST(Distribution, DissectsABandUnlessItsOrderingWasNamed) {
  const Pattern pattern = band_pattern(15'000, 12);
  const auto [chain, ordering] = analyse_pattern(pattern, {});
  ASSERT_EQ(ordering, Ordering::minimum_degree);
  const auto dissected = dissect_for_ranks(pattern, {}, chain, ordering, 4);
  ASSERT_TRUE(dissected.has_value());
  EXPECT_LT(imbalance(shares_of(dissected.value().structure, 4)), 1.25);
  EXPECT_FALSE(dissect_for_ranks(pattern, {}, chain, ordering, 1).has_value());
  EXPECT_FALSE(dissect_for_ranks(pattern, {.ordering = ordering}, chain, ordering, 4).has_value());
}

TEST(Distribution, BundlesSmallSubtrees) {
  for (const Pattern& pattern : {band_pattern(5000, 0), star_pattern(5000, 300)}) {
    for (const Share& share : shares_of(in_natural_order(pattern), 4)) {
      EXPECT_GE(share.subtrees.size(), 1U);
      EXPECT_LE(share.subtrees.size(), 3U);
    }
  }
}

TEST(Distribution, ForecastsTheSameFlopsOnAnyNumberOfRanksAndNoTrafficOnOne) {
  const Structure whole = analyse_pattern(grid_pattern(14, 14, 14), {}).structure;
  const Forecast alone = forecasts_of(shares_of(whole, 1)).front();
  EXPECT_GE(alone.flops, whole.cholesky_flops);
  EXPECT_EQ(alone.traffic_bytes, 0);
  double flops = 0;
  for (const Forecast& rank : forecasts_of(shares_of(whole, 6))) {
    flops += rank.flops;
    EXPECT_GT(rank.traffic_bytes, 0);
  }
  EXPECT_NEAR(flops, alone.flops, 1e-9 * flops);
}

TEST(Distribution, RefusesAShareThatIsCutShort) {
  const Structure whole = analyse_pattern(grid_pattern(20, 20), {}).structure;
  const Array<std::byte> bytes = pack(shares_of(whole, 2).front());
  for (const std::size_t size : {std::size_t{0}, bytes.size() / 2, bytes.size() - 1}) {
    EXPECT_THROW(unpack(std::span(bytes).first(size)), InputError);
  }
}

}  // namespace
}  // namespace corbel::test
