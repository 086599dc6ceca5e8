#include "numeric/cuda/recovered_block.hpp"

#include <algorithm>
#include <numeric>

namespace corbel::cuda {

void RecoveredBlock::recover(const Number* g, Index stride, Index size) {
  g_ = g;
  stride_ = stride;
  rows_.resize(size);
  std::iota(rows_.begin(), rows_.end(), 0);
  starts_pair_.assign(size, false);
  for (Index k = 0; k < size; k += starts_pair_[k] ? 2 : 1) {
    // Only delayed pivoting drops pivots, and its P is the identity, so the others keep their
    // order.
    Index found = 0;
    for (Index next = k; next < size && found < 2; ++next) {
      if (at(k, next) == 0.0) continue;
      std::rotate(rows_.begin() + k + found++, rows_.begin() + next, rows_.begin() + next + 1);
    }
    starts_pair_[k] = found == 2;
  }
}

PivotMatrix RecoveredBlock::gain(Index k) const {
  if (!starts_pair_[k]) return {1, at(k, k)};
  return {2, at(k, k), at(k, k + 1), at(k + 1, k), at(k + 1, k + 1)};
}

std::vector<Number> RecoveredBlock::unit_lower() const {
  // G Pᵀ L = N, by substitution, a pivot's rows at a time.
  const auto size = static_cast<Index>(rows_.size());
  std::vector<Number> l(Offset{size} * size);
  for (Index k = 0; k < size;) {
    const PivotMatrix inverse = gain(k).inverse();
    for (Index j = 0; j < k; ++j) {
      Number* column = l.data() + Offset{j} * size;
      for (int i = 0; i < inverse.order; ++i) {
        Number sum = 0;
        for (Index t = j; t < k; ++t) sum += at(k + i, t) * column[t];
        for (int row = 0; row < inverse.order; ++row) column[k + row] -= inverse(row, i) * sum;
      }
    }
    for (const Index end = k + inverse.order; k < end; ++k) l[Offset{k} * size + k] = 1;
  }
  return l;
}

}  // namespace corbel::cuda
