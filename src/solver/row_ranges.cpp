#include "solver/row_ranges.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace corbel {
namespace {

constexpr Offset bins_per_rank = 128;
/// A row's part of the vectors and scalings weighs about as much as this many entries.
constexpr Offset entries_per_row = 4;

std::vector<Offset> deal_rows(const Pattern& pattern, int ranks) {
  const RowBins bins(pattern.n, ranks);
  const auto width = static_cast<Index>(bins.width);
  std::vector<Offset> weights(bins.count);
  for (Index i = 0; i < pattern.n; ++i) {
    weights[i / width] += pattern.starts[i + 1] - pattern.starts[i];
  }
  for (const Index j : pattern.columns) ++weights[j / width];
  return bins.cut(std::move(weights));
}

}  // namespace

RowBins::RowBins(Offset n, int ranks)
    : rows(n), ranges(ranks), width(n / (bins_per_rank * ranks) + 1), count(n / width + 1) {}

std::vector<Offset> RowBins::cut(std::vector<Offset> weights) const {
  for (Offset& weight : weights) weight += entries_per_row * width;
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  std::vector<Offset> starts{0};
  for (int rank = 1; rank < ranges; ++rank) {
    const auto end = std::ranges::upper_bound(weights, weights.back() * rank / ranges);
    starts.push_back(std::min(rows, (end - weights.begin()) * width));
  }
  starts.push_back(rows);
  return starts;
}

std::vector<CrossSize> measure_crosses(const Pattern& pattern, int ranks) {
  const std::vector<Offset> starts = deal_rows(pattern, ranks);
  std::vector<CrossSize> sizes(ranks);
  Array<int> owner(pattern.n);
  for (int rank = 0; rank < ranks; ++rank) {
    sizes[rank].own = starts[rank + 1] - starts[rank];
    std::fill_n(owner.begin() + starts[rank], sizes[rank].own, rank);
  }

  // An index may be listed twice: for its row, and for its column.
  std::vector<Array<Index>> halos(ranks);
  Array<int> named_by(pattern.n, none);
  for (Index i = 0; i < pattern.n; ++i) {
    const int rank = owner[i];
    sizes[rank].entries += pattern.starts[i + 1] - pattern.starts[i];
    for (Offset p = pattern.starts[i]; p < pattern.starts[i + 1]; ++p) {
      const Index j = pattern.columns[p];
      if (owner[j] == rank) continue;
      ++sizes[owner[j]].entries;
      if (std::exchange(named_by[j], rank) != rank) halos[rank].push_back(j);
      Array<Index>& theirs = halos[owner[j]];
      if (theirs.empty() || theirs.back() != i) theirs.push_back(i);
    }
  }
  std::ranges::fill(named_by, none);
  for (int rank = 0; rank < ranks; ++rank) {
    for (const Index i : halos[rank]) {
      if (std::exchange(named_by[i], rank) == rank) continue;
      ++sizes[rank].halo;
      ++sizes[owner[i]].lent;
    }
  }
  return sizes;
}

}  // namespace corbel
