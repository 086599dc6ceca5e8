// Checks a Structure against everything that its header promises.
#pragma once

#include <algorithm>
#include <vector>

#include <gtest/gtest.h>

#include "symbolic/analysis.hpp"

namespace corbel::test {

inline std::vector<Index> inverse_of(std::span<const Index> order) {
  std::vector<Index> inverse(order.size(), none);
  for (Index k = 0; k < std::ssize(order); ++k) inverse.at(order[k]) = k;
  return inverse;
}

struct Fill {
  Offset nonzeros = 0;
  double flops = 0;
};

/// Eliminates the first `pivots` positions of a dense Boolean matrix.
inline Fill dense_fill(const Pattern& pattern, std::span<const Index> row_order,
                       std::span<const Index> column_order, Index pivots) {
  const Index n = pattern.n;
  const auto column = inverse_of(column_order);
  std::vector<std::vector<char>> filled(n, std::vector<char>(n, 0));
  for (Index i = 0; i < n; ++i) {
    for (const Index j : pattern.row(row_order[i])) filled[i][column[j]] = filled[column[j]][i] = 1;
  }
  Fill fill;
  for (Index k = 0; k < pivots; ++k) {
    std::vector<Index> below;
    for (Index i = k + 1; i < n; ++i) {
      if (filled[k][i] != 0) below.push_back(i);
    }
    for (const Index i : below) {
      for (const Index j : below) filled[i][j] = 1;
    }
    const Offset count = std::ssize(below) + 1;
    fill.nonzeros += count;
    fill.flops += static_cast<double>(count * count);
  }
  return fill;
}

/// The position of a local row of front f.
inline Index position_in(const Structure& s, Index f, Index row) {
  if (row < 0 || row >= s.pivots(f) + s.updates(f)) return none;
  return row < s.pivots(f) ? s.pivot_starts[f] + row : s.update_rows(f)[row - s.pivots(f)];
}

/// The front that assembles the entries of each position.
inline std::vector<Index> owners_of(const Structure& s) {
  std::vector<Index> owner;
  for (Index f = 0; f < s.fronts(); ++f) owner.resize(s.entry_end(f), f);
  return owner;
}

inline void check_sizes(const Pattern& pattern, const Structure& s) {
  ASSERT_EQ(s.n, pattern.n);
  for (const auto size : {s.pivot_starts.size(), s.child_starts.size(), s.update_starts.size()}) {
    ASSERT_EQ(size, s.parent.size() + 1);
  }
  ASSERT_EQ(s.pivot_starts.front(), 0);
  ASSERT_EQ(s.pivot_starts.back(), s.n - s.border);
  ASSERT_EQ(s.child_starts.back(), std::ssize(s.child_list));
  ASSERT_EQ(s.update_starts.back(), std::ssize(s.update_positions));
  ASSERT_EQ(s.update_in_parent.size(), s.update_positions.size());
  ASSERT_EQ(std::ssize(s.entry_starts), s.n + 1);
  ASSERT_EQ(s.entry_starts.back(), std::ssize(s.entries));
  ASSERT_EQ(std::ssize(s.slots), pattern.size());
  ASSERT_EQ(std::ssize(s.row_order), s.n);
  ASSERT_EQ(std::ssize(s.column_order), s.n);
}

inline void check_orders(const AnalysisRequest& request, const Structure& s) {
  const auto position = inverse_of(s.column_order);
  ASSERT_EQ(std::count(position.begin(), position.end(), none), 0);
  for (Index k = 0; k < s.n; ++k) {
    const Index j = s.column_order[k];
    ASSERT_EQ(s.row_order[k], request.row_of_column.empty() ? j : request.row_of_column[j]);
  }
  ASSERT_EQ(s.border, std::ssize(request.border));
  ASSERT_TRUE(
      std::equal(request.border.begin(), request.border.end(), s.column_order.end() - s.border));
  const auto owner = owners_of(s);
  for (Index i = 0; i < std::ssize(request.partner); ++i) {
    if (request.partner[i] == none || position[request.partner[i]] < position[i]) continue;
    ASSERT_EQ(request.partner[request.partner[i]], i) << "it comes before the row that it follows";
    const Index second = position[request.partner[i]];
    ASSERT_EQ(second, position[i] + 1);
    ASSERT_NE((second - s.pivot_starts[owner[second]]) % pivot_block_size, 0);
  }
}

inline void check_tree(const Structure& s) {
  std::vector<Index> orphans;
  for (Index f = 0; f < s.fronts(); ++f) {
    // In a postorder, the children are the latest fronts that have no parent yet.
    const auto children = s.children(f);
    ASSERT_LE(children.size(), orphans.size());
    ASSERT_TRUE(std::equal(children.rbegin(), children.rend(), orphans.rbegin()));
    orphans.resize(orphans.size() - children.size());
    orphans.push_back(f);
    for (const Index child : children) ASSERT_EQ(s.parent[child], f);
    ASSERT_GE(s.pivots(f), 0);
  }
  for (const Index root : orphans) {
    ASSERT_EQ(s.parent[root], none);
    ASSERT_EQ(s.updates(root), s.border);
  }
  if (s.border == 0) return;
  ASSERT_EQ(orphans.size(), 1U);
  ASSERT_EQ(s.pivots(s.fronts() - 1), 0);
}

inline void check_update_rows(const Structure& s) {
  for (Index f = 0; f < s.fronts(); ++f) {
    Index least = s.pivot_starts[f + 1];
    for (Index k = 0; k < s.updates(f); ++k) {
      const Index row = s.update_rows(f)[k];
      ASSERT_TRUE(row >= least && row < s.n) << "front " << f;
      least = row + 1;
      if (s.parent[f] == none) continue;
      ASSERT_EQ(position_in(s, s.parent[f], s.rows_in_parent(f)[k]), row) << "front " << f;
    }
  }
}

inline void check_entries(const Pattern& pattern, const Structure& s) {
  const auto column = inverse_of(s.column_order);
  const auto owner = owners_of(s);
  Offset placed = 0;
  for (Index i = 0; i < s.n; ++i) {
    Offset entry = pattern.starts[s.row_order[i]];
    for (const Index source : pattern.row(s.row_order[i])) {
      const Index j = column[source];
      const Offset slot = s.slots[entry++];
      ASSERT_EQ(slot == none, s.symmetric && i < j);
      if (slot == none) continue;
      const Index k = std::min(i, j);
      ASSERT_TRUE(slot >= s.entry_starts[k] && slot < s.entry_starts[k + 1]);
      ASSERT_EQ(position_in(s, owner[k], s.entries[slot].row), i);
      ASSERT_EQ(position_in(s, owner[k], s.entries[slot].column), j);
      ++placed;
    }
  }
  ASSERT_EQ(placed, std::ssize(s.entries));
}

/// Takes time in proportion to the structure's size, so it leaves the fill to `dense_fill`.
inline void check_structure(const Pattern& pattern, const AnalysisRequest& request,
                            const Structure& s) {
  ASSERT_EQ(s.symmetric, request.symmetric);
  ASSERT_NO_FATAL_FAILURE(check_sizes(pattern, s));
  ASSERT_NO_FATAL_FAILURE(check_tree(s));
  ASSERT_NO_FATAL_FAILURE(check_orders(request, s));
  ASSERT_NO_FATAL_FAILURE(check_update_rows(s));
  ASSERT_NO_FATAL_FAILURE(check_entries(pattern, s));
}

}  // namespace corbel::test
