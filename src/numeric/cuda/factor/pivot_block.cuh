// A block of up to 64 rows in shared memory, and the choice of pivots among its first rows.
#pragma once

#include <cstdint>

#include "numeric/cuda/factor/assemble.cuh"
#include "numeric/cuda/factor/pivots.cuh"

namespace corbel::cuda {

/// The most pivots that are applied at once: the depth of one tensor-core instruction.
inline constexpr int strip_width = 8;

/// What a strip of pivots adds to the block is the product of these two.
template <class T, int Rows>
struct StripFactors {
  /// Shifts each pivot's line by 8 banks, so that a fragment's four lines do not collide.
  static constexpr int stride = Rows + 32 / sizeof(T);
  T multipliers[strip_width * stride];
  T pivot_rows[strip_width * stride];

  CORBEL_DEVICE T& multiplier(int row, int pivot) { return multipliers[pivot * stride + row]; }
  CORBEL_DEVICE T& pivot_row(int pivot, int column) { return pivot_rows[pivot * stride + column]; }
};

/// Per pivot, as pivot_store.cuh says.
template <class T, int Rows>
struct PivotScales {
  T own[Rows];
  T other[Rows];
  T inverse_own[Rows];
  T inverse_other[Rows];
};

template <class T, int Rows>
struct alignas(16) PivotNotes {
  union {
    StripFactors<T, Rows> strip;  ///< during the elimination
    PivotScales<T, Rows> scales;  ///< after it
  };
  std::uint8_t order[Rows];    ///< the row that each pivot came from
  std::uint8_t partner[Rows];  ///< the other half of a 2 x 2 pivot, or itself
  bool flips[Rows];            ///< the sign: in S, or of an exchange in LU
  bool has_pairs;
  int strip_pivots;
};

/// F has at most `Rows` rows, the first `pivots` of them pivots. The symmetric methods read its
/// lower triangle only.
template <class T, int Rows>
struct PivotBlock {
  Tile<T> f;
  int pivots;
  PivotRule<T> rule;
  PivotNotes<T, Rows>* notes;

  [[nodiscard]] CORBEL_DEVICE T diagonal(int k) const {
    return rule.conjugates() ? T(real_part(f(k, k))) : f(k, k);
  }
  [[nodiscard]] CORBEL_DEVICE bool is_unusable(T d) const {
    const bool cholesky = rule.method == Method::cholesky;
    return (cholesky & !(real_part(d) > rule.negligible)) | (magnitude(d) <= rule.negligible);
  }
  /// What takes the place of a 1 x 1 pivot. A failed Cholesky goes on, to no purpose but to end.
  [[nodiscard]] CORBEL_DEVICE T usable(T d) const {
    const Real<T> perturbed = std::copysign(rule.perturbation, real_part(d));
    return is_unusable(d) ? T(rule.method == Method::cholesky ? 1 : perturbed) : d;
  }
  [[nodiscard]] CORBEL_DEVICE PivotPair<T> pair(int k) const {
    return {diagonal(k), f(k + 1, k), diagonal(k + 1), rule.conjugates()};
  }
};

/// A row and the size of its entry, in one integer whose largest is the first of the largest.
struct Candidate {
  static constexpr unsigned row_bits = schedule::block_size - 1;
  unsigned bits;

  [[nodiscard]] CORBEL_DEVICE int row() const { return static_cast<int>(~bits & row_bits); }
  [[nodiscard]] CORBEL_DEVICE unsigned key() const { return bits & ~row_bits; }
};

/// The largest entry off the diagonal of column j, among the pivot rows from k on. Every warp works
/// it out for itself.
template <class T, int Rows>
CORBEL_DEVICE Candidate largest_in_column(const PivotBlock<T, Rows>& block, int k, int j) {
  unsigned best = 0;
  for (int i = k + lane_index(); i < block.pivots; i += warp_size) {
    const unsigned key = i == j ? 0 : size_key(i > j ? block.f(i, j) : block.f(j, i));
    best = max(best, (key | Candidate::row_bits) ^ static_cast<unsigned>(i));
  }
  return {max_over_warp(best)};
}

/// Exchanges rows a < b and, for a symmetric method, those columns.
template <class T, int Rows>
CORBEL_DEVICE void exchange_pivots(const PivotBlock<T, Rows>& block, int a, int b) {
  const Tile<T>& f = block.f;
  const int t = thread_index();
  __syncthreads();
  if (t == 0) exchange(block.notes->order[a], block.notes->order[b]);
  if (t < f.rows) {
    block.rule.is_lu() ? exchange(f(a, t), f(b, t))
                       : exchange_in_lower_triangle(f, a, b, t, block.rule.conjugates());
  }
  __syncthreads();
}

/// Brings a pivot to row k, and returns its order. The diagonal stays if it is at least half the
/// rest of its column. Else LU takes the column's largest entry, and the symmetric methods pivot by
/// rook's rule, which bounds L and so keeps its inverse tame.
template <class T, int Rows>
CORBEL_DEVICE int choose_pivot(const PivotBlock<T, Rows>& block, int k) {
  const auto dominates = [&](int j, Candidate rest) {
    return size_key(block.diagonal(j)) + key_of_doubling<T> >= rest.key();
  };
  Candidate largest = largest_in_column(block, k, k);
  if (dominates(k, largest) || largest.key() <= size_key(block.rule.negligible)) return 1;
  if (block.rule.is_lu()) {
    if (thread_index() == 0) block.notes->flips[k] = true;
    exchange_pivots(block, k, largest.row());
    return 1;
  }
  int column = k;
  int second = none;
  for (;;) {
    const int row = largest.row();
    const Candidate next = largest_in_column(block, k, row);
    if (dominates(row, next)) {
      column = row;
      break;
    }
    if (next.key() <= largest.key()) {
      second = max(column, row);
      column = min(column, row);
      break;
    }
    column = row;
    largest = next;
  }
  if (column != k) exchange_pivots(block, k, column);
  if (second == none) return 1;
  if (second != k + 1) exchange_pivots(block, k + 1, second);
  return 2;
}

}  // namespace corbel::cuda
