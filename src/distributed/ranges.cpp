#include "distributed/ranges.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include <fmt/core.h>

namespace corbel::distributed {

RowRange all_rows_or_none(const SparsePattern& given) {
  const bool has_arrays = given.rows.size() != 0 || given.columns.size() != 0;
  return {0, has_arrays || given.format == Format::triplets ? given.n : 0};
}

void check_range(const char* name, RowRange range, Offset n) {
  if (range.count == 0) return;
  if (range.count > 0 && range.first >= 0 && range.first <= n - range.count) return;
  throw InputError(fmt::format(
      "{} is to have {} rows from row {}, but the matrix has {}; ranges count from 0, whatever the "
      "base",
      name, range.count, range.first, n));
}

void check_cover(const char* name, std::span<const RowRange> ranges, Offset n, Overlap overlap) {
  std::vector<int> ranks(ranges.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::erase_if(ranks, [&](int rank) { return ranges[rank].count == 0; });
  std::ranges::sort(ranks, {}, [&](int rank) { return std::pair(ranges[rank].first, rank); });
  Offset covered = 0;
  int last = none;  // the rank that reaches furthest
  const auto require_no_gap_before = [&](Offset row) {
    if (row <= covered) return;
    throw InputError(
        fmt::format("no rank gives rows {} to {} of {} (counting from 0); the ranks' ranges must "
                    "cover all {} rows",
                    covered, row - 1, name, n));
  };
  for (const int rank : ranks) {
    const auto [first, count] = ranges[rank];
    require_no_gap_before(first);
    if (first < covered && overlap == Overlap::refused) {
      throw InputError(
          fmt::format("ranks {} and {} both give rows {} to {} of {} (counting from 0); give each "
                      "row once, or ask for overlaps to be summed",
                      last, rank, first, std::min(covered, first + count) - 1, name));
    }
    if (first + count > covered) last = rank;
    covered = std::max(covered, first + count);
  }
  require_no_gap_before(n);
}

}  // namespace corbel::distributed
