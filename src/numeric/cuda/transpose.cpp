#include "numeric/cuda/transpose.hpp"

#include <algorithm>
#include <numeric>

#include "core/parallel.hpp"

namespace corbel::cuda {
namespace {

/// Each thread looks at every row, so it must have many entries to move.
constexpr Offset entries_per_thread = Offset{1} << 16;

/// Calls `body(row, column, place)` on every entry. One thread takes all of a column, in order.
template <class Body>
void for_each_by_column(const Pattern& pattern, int threads, Body&& body) {
  const Offset ranges =
      std::clamp<Offset>(pattern.size() / entries_per_thread, 1, std::max(threads, 1));
  parallel_chunks(threads, pattern.n, pattern.n / ranges + 1, [&](Offset low, Offset high, int) {
    for (Index i = 0; i < pattern.n; ++i) {
      const std::span<const Index> row = pattern.row(i);
      auto entry = std::lower_bound(row.begin(), row.end(), low);
      for (; entry != row.end() && *entry < high; ++entry) {
        body(i, *entry, pattern.starts[i] + (entry - row.begin()));
      }
    }
  });
}

}  // namespace

Transposition transpose(const Pattern& pattern, int threads) {
  Transposition result;
  Pattern& transposed = result.pattern;
  transposed.n = pattern.n;
  transposed.starts.assign(pattern.starts.size(), 0);
  transposed.columns.resize(pattern.size());
  result.map.given = pattern.size();
  result.map.sources.resize(pattern.size());

  // Until the second pass ends, starts[j + 1] is the next free place in row j.
  Offset* next = transposed.starts.data() + 1;
  for_each_by_column(pattern, threads, [&](Index, Index column, Offset) { ++next[column]; });
  std::exclusive_scan(next, next + pattern.n, next, Offset{0});
  for_each_by_column(pattern, threads, [&](Index row, Index column, Offset place) {
    transposed.columns[next[column]] = row;
    result.map.sources[next[column]++] = 2 * place;
  });
  return result;
}

}  // namespace corbel::cuda
