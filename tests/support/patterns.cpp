#include "support/patterns.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "support/random.hpp"

namespace corbel::test {

using Entries = std::vector<std::pair<Index, Index>>;

Pattern pattern_from_entries(Index n, std::span<const std::pair<Index, Index>> entries) {
  Entries sorted(entries.begin(), entries.end());
  std::sort(sorted.begin(), sorted.end());
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  Pattern pattern{n, Array<Offset>(static_cast<std::size_t>(n) + 1, 0), {}};
  for (const auto& [row, column] : sorted) {
    ++pattern.starts[row + 1];
    pattern.columns.push_back(column);
  }
  std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());
  return pattern;
}

Pattern symmetrized(const Pattern& pattern) {
  Entries entries;
  for (Index i = 0; i < pattern.n; ++i) {
    entries.emplace_back(i, i);
    for (const Index j : pattern.row(i)) {
      entries.emplace_back(i, j);
      entries.emplace_back(j, i);
    }
  }
  return pattern_from_entries(pattern.n, entries);
}

Pattern random_pattern(Index n, int per_row, std::uint64_t seed, bool symmetric) {
  Random random(seed);
  Entries entries;
  for (Index i = 0; i < n; ++i) {
    entries.emplace_back(i, i);
    const int draws = symmetric ? (per_row + 1) / 2 : per_row;
    for (int k = 0; k < draws; ++k) entries.emplace_back(i, random.below(n));
  }
  const Pattern pattern = pattern_from_entries(n, entries);
  return symmetric ? symmetrized(pattern) : pattern;
}

Pattern grid_pattern(Index nx, Index ny, Index nz) {
  const Index n = nx * ny * nz;
  Entries entries;
  for (Index i = 0; i < n; ++i) {
    if (i % nx > 0) entries.emplace_back(i, i - 1);
    if (i / nx % ny > 0) entries.emplace_back(i, i - nx);
    if (i >= nx * ny) entries.emplace_back(i, i - nx * ny);
  }
  return symmetrized(pattern_from_entries(n, entries));
}

Pattern dense_pattern(Index n) {
  Pattern pattern{n, {0}, {}};
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) pattern.columns.push_back(j);
    pattern.starts.push_back(pattern.starts.back() + n);
  }
  return pattern;
}

}  // namespace corbel::test
