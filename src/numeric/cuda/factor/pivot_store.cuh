// Turns an eliminated pivot block into the stored form of symbolic/schedule/panel.hpp.
//
// Symmetric: F = L E Lᴴ, and N E Nᴴ = S. So X = (L E) Nᴴ S, and the inverted block is N L⁻¹ P. The
// notes hold each pivot's row of N (`own`, `other`) and its column of E⁻¹.
// LU: each pivot d is split as r · (d / r) with r = √|d|, so that both sides are of one size. The
// notes hold 1 / r (`own`), r / d (`other`) and 1 / d.
#pragma once

#include "numeric/cuda/factor/pivot_block.cuh"

namespace corbel::cuda {

/// One block column of the factors.
template <class T>
struct ColumnTarget {
  const FactorOutput<T>& output;
  Offset tile;  ///< of its pivot block
  Index stride;
  Index first_pivot;
  Index block;
};

/// Fills in the notes, a thread a pivot, and reports the pivots. Returns a key for their growth.
template <class T>
CORBEL_DEVICE unsigned describe_pivots(const PivotBlock<T>& block, const ColumnTarget<T>& target) {
  if (warp_index() * warp_size >= block.pivots) return 0;
  PivotNotes<T>& notes = *block.notes;
  Tally* tally = target.output.tally;
  const int j = thread_index();
  const bool holds = j < block.pivots;
  PivotRow<T> row{T(1), T(0), T(1), false};
  T found = T(1);
  if (holds && notes.partner[j] == j) {
    found = block.diagonal(j);
    const T d = block.usable(found);
    if (block.is_unusable(found) && block.rule.method == Method::cholesky) {
      atomicMax(&tally->failed_position, ~static_cast<unsigned>(target.first_pivot + j));
    } else if (block.is_unusable(found)) {
      atomicAdd(&tally->perturbed, 1U);
    }
    notes.inverse_own[j] = reciprocal(d);
    notes.inverse_other[j] = T(0);
    if (block.rule.is_lu()) {
      const Real<T> root = std::sqrt(modulus(d));
      row = {T(1 / root), notes.inverse_own[j] * root, notes.flips[j] ? -d : d, false};
    } else {
      row = normalize_row(T(1), T(0), d, block.rule.conjugates());
    }
  } else if (holds) {
    const bool second = notes.partner[j] < j;
    const PivotPair<T> pair = block.pair(second ? j - 1 : j);
    const T inverse = reciprocal(pair.determinant());
    notes.inverse_own[j] = (second ? pair.a : pair.c) * inverse;
    notes.inverse_other[j] = -(second ? pair.b_bar() : pair.b) * inverse;
    row = split_pair(pair, second ? 1 : 0);
    found = row.pivot;
  }
  if (holds) {
    notes.own[j] = row.own;
    notes.other[j] = row.other;
    notes.flips[j] = row.negative;
    target.output.pivots[target.first_pivot + j] = row.pivot;
  }
  tally_pivots(tally, target.output.signs + 2 * Offset{target.block} + warp_index(), holds, found,
               row.negative);
  return size_key(row.pivot * row.own);
}

template <class T>
CORBEL_DEVICE unsigned store_symmetric(const PivotBlock<T>& block, const ColumnTarget<T>& target) {
  const Tile<T>& f = block.f;
  const PivotNotes<T>& notes = *block.notes;
  const bool hermitian = block.rule.conjugates();
  T* stored = target.output.factors + target.tile;
  unsigned largest = 0;
  for (int j = warp_index(); j < block.pivots; j += warp_count()) {
    const int partner = notes.partner[j];
    const auto multiplier = [&](int i) {
      return multiply_add(f(i, partner), notes.inverse_other[j], f(i, j) * notes.inverse_own[j]);
    };
    const auto inverse_of_l = [&](int i) {
      return i > max(j, partner) ? -multiplier(i) : T(i == j ? 1 : 0);
    };
    for (int i = lane_index(); i < block.pivots; i += warp_size) {
      T value = notes.own[i] * inverse_of_l(i);
      if (notes.partner[i] != i) value += notes.other[i] * inverse_of_l(notes.partner[i]);
      stored[notes.order[j] * target.stride + i] = value;
    }
    for (int i = block.pivots + lane_index(); i < f.rows; i += warp_size) {
      const T value = multiply_add(f(i, partner), conjugate_if(hermitian, notes.other[j]),
                                   f(i, j) * conjugate_if(hermitian, notes.own[j]));
      stored[j * target.stride + i] = notes.flips[j] ? -value : value;
      largest = max(largest, size_key(value));
      f(j, i) = conjugate_if(hermitian, multiplier(i));
    }
  }
  return largest;
}

template <class T>
CORBEL_DEVICE unsigned store_lu(const PivotBlock<T>& block, const ColumnTarget<T>& target) {
  const Tile<T>& f = block.f;
  const PivotNotes<T>& notes = *block.notes;
  T* lower = target.output.side(0) + target.tile;
  T* upper = target.output.side(1) + target.tile;
  unsigned largest = 0;
  for (int j = warp_index(); j < block.pivots; j += warp_count()) {
    const T inverse = notes.inverse_own[j];
    for (int i = lane_index(); i < block.pivots; i += warp_size) {
      const T unit = T(i == j ? 1 : 0);
      lower[notes.order[j] * target.stride + i] =
          notes.own[i] * (i > j ? -f(i, j) * inverse : unit);
      upper[j * target.stride + i] = notes.other[i] * (i > j ? -f(j, i) * inverse : unit);
    }
    for (int i = block.pivots + lane_index(); i < f.rows; i += warp_size) {
      const T below = f(i, j) * notes.other[j];
      const T right = f(j, i) * notes.own[j];
      lower[j * target.stride + i] = below;
      upper[j * target.stride + i] = right;
      largest = max(largest, max(size_key(below), size_key(right)));
      f(i, j) = f(i, j) * inverse;
    }
  }
  return largest;
}

/// Eliminates the block's pivots and stores their block column. Afterwards, and after a barrier,
/// what they take from the trailing rows and columns is F(p:, :p) F(:p, p:).
template <class T>
CORBEL_DEVICE void factor_pivot_block(const PivotBlock<T>& block, const ColumnTarget<T>& target) {
  eliminate(block);
  const unsigned of_pivots = describe_pivots(block, target);
  __syncthreads();
  const unsigned of_entries =
      block.rule.is_lu() ? store_lu(block, target) : store_symmetric(block, target);
  tally_growth<T>(target.output.tally, max(of_pivots, of_entries));
}

}  // namespace corbel::cuda
