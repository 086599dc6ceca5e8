// Gaussian elimination of up to 64 pivots in shared memory, with pivoting among them alone.
//
// The block F has up to 64 rows, the first p of them pivots. Besides the usual step on the columns
// to its right, a pivot also sweeps the pivot rows of the columns to its left. That turns L, in
// place, into -L⁻¹ D, while the rows below the pivots become L D. LU does the same to U. No step
// writes its own pivot's row or column, so one barrier a step suffices. The symmetric methods read
// the lower triangle only.
#pragma once

#include <cstdint>

#include "numeric/cuda/factor/assemble.cuh"
#include "numeric/cuda/factor/pivots.cuh"

namespace corbel::cuda {

template <class T>
struct PivotNotes {
  /// Per pivot, as pivot_store.cuh says.
  T own[schedule::block_size];
  T other[schedule::block_size];
  T inverse_own[schedule::block_size];
  T inverse_other[schedule::block_size];
  std::uint8_t order[schedule::block_size];    ///< the row that each pivot came from
  std::uint8_t partner[schedule::block_size];  ///< the other half of a 2 x 2 pivot, or itself
  bool flips[schedule::block_size];            ///< the sign: in S, or of an exchange in LU
};

template <class T>
struct PivotBlock {
  Tile<T> f;
  int pivots;
  PivotRule<T> rule;
  PivotNotes<T>* notes;

  [[nodiscard]] CORBEL_DEVICE T diagonal(int k) const {
    return rule.conjugates() ? T(real_part(f(k, k))) : f(k, k);
  }
  [[nodiscard]] CORBEL_DEVICE bool is_unusable(T d) const {
    if (rule.method == Method::cholesky) return !(real_part(d) > rule.negligible);
    return magnitude(d) <= rule.negligible;
  }
  /// What takes the place of a 1 x 1 pivot. A failed Cholesky goes on, to no purpose but to end.
  [[nodiscard]] CORBEL_DEVICE T usable(T d) const {
    if (!is_unusable(d)) return d;
    if (rule.method == Method::cholesky) return T(1);
    return T(real_part(d) < 0 ? -rule.perturbation : rule.perturbation);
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
template <class T>
CORBEL_DEVICE Candidate largest_in_column(const PivotBlock<T>& block, int k, int j) {
  unsigned best = 0;
  for (int i = k + lane_index(); i < block.pivots; i += warp_size) {
    const unsigned key = i == j ? 0 : size_key(i > j ? block.f(i, j) : block.f(j, i));
    best = max(best, (key | Candidate::row_bits) ^ static_cast<unsigned>(i));
  }
  return {max_over_warp(best)};
}

/// Exchanges rows a < b and, for a symmetric method, those columns.
template <class T>
CORBEL_DEVICE void exchange_pivots(const PivotBlock<T>& block, int a, int b) {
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
template <class T>
CORBEL_DEVICE int choose_pivot(const PivotBlock<T>& block, int k) {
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
  if (thread_index() < 2) {
    block.notes->partner[k + thread_index()] = static_cast<std::uint8_t>(k + 1 - thread_index());
  }
  return 2;
}

/// Applies the pivot of order `Order` at row k. Lanes take rows and warps take columns.
template <int Order, class T>
CORBEL_DEVICE void apply_pivot(const PivotBlock<T>& block, int k) {
  constexpr int halves = schedule::block_size / warp_size;
  constexpr int batch = sizeof(T) <= 8 ? 4 : 2;
  const Tile<T>& f = block.f;
  const bool lu = block.rule.is_lu();
  const int next = k + Order;
  const int first_row = (lu ? 0 : next) + lane_index();

  T multipliers[halves][Order];
  bool in_pivot_rows[halves];
  bool in_all_rows[halves];
  const PivotPair<T> pair = Order == 2 ? block.pair(k) : PivotPair<T>{};
  const T inverse = reciprocal(Order == 2 ? pair.determinant() : block.usable(block.diagonal(k)));
#pragma unroll
  for (int h = 0; h < halves; ++h) {
    const int i = first_row + h * warp_size;
    in_pivot_rows[h] = i >= next && i < block.pivots;
    in_all_rows[h] = i != k && i < f.rows;
#pragma unroll
    for (int c = 0; c < Order; ++c) multipliers[h][c] = in_all_rows[h] ? -f(i, k + c) : T(0);
    if constexpr (Order == 2) {
      pair.divide(multipliers[h][0], multipliers[h][1], inverse);
    } else {
      multipliers[h][0] = multipliers[h][0] * inverse;
    }
  }

  // Columns [begin, end) of the rows that `takes_part` marks, against a row of the pivot whose
  // entry for column j is at `source[j * step + c * row_step]`.
  const auto sweep = [&](int begin, int end, const bool(&takes_part)[halves], const T* source,
                         int step, int row_step, bool conjugated) {
    for (int first = begin + warp_index(); first < end; first += batch * warp_count()) {
      T results[batch][halves];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const int j = first + b * warp_count();
        if (j >= end) break;
#pragma unroll
        for (int h = 0; h < halves; ++h) {
          results[b][h] = takes_part[h] ? f(first_row + h * warp_size, j) : T(0);
#pragma unroll
          for (int c = 0; c < Order; ++c) {
            const T entry = conjugate_if(conjugated, source[j * step + c * row_step]);
            results[b][h] = multiply_add(multipliers[h][c], entry, results[b][h]);
          }
        }
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const int j = first + b * warp_count();
        if (j >= end) break;
#pragma unroll
        for (int h = 0; h < halves; ++h) {
          if (takes_part[h]) f(first_row + h * warp_size, j) = results[b][h];
        }
      }
    }
  };
  sweep(next, block.pivots, in_all_rows, lu ? &f(k, 0) : &f(0, k), lu ? f.stride : 1, f.stride,
        block.rule.conjugates());
  if (next == block.pivots) return;
  sweep(0, k, in_pivot_rows, &f(k, 0), f.stride, 1, false);
  if (Order == 1 && lu) sweep(block.pivots, f.rows, in_pivot_rows, &f(k, 0), f.stride, 1, false);
}

/// Needs at least as many threads as rows. Begins and ends with a barrier.
template <class T>
CORBEL_DEVICE void eliminate(const PivotBlock<T>& block) {
  if (const int j = thread_index(); j < block.pivots) {
    block.notes->order[j] = block.notes->partner[j] = static_cast<std::uint8_t>(j);
    block.notes->flips[j] = false;
  }
  __syncthreads();
  for (int k = 0; k < block.pivots;) {
    const int order = block.rule.method == Method::cholesky ? 1 : choose_pivot(block, k);
    order == 1 ? apply_pivot<1>(block, k) : apply_pivot<2>(block, k);
    k += order;
    __syncthreads();
  }
}

}  // namespace corbel::cuda
