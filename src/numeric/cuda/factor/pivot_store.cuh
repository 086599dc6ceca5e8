// Turns an eliminated pivot block into the stored form of symbolic/schedule/panel.hpp.
//
// Symmetric: F = L E Lᴴ, and N E Nᴴ = S. So X = (L E) Nᴴ S, and the inverted block is N L⁻¹ P. The
// notes hold each pivot's row of N (`own`, `other`) and its column of E⁻¹.
// LU: the sides are L, with its unit diagonal, and Uᵀ. The notes hold 1 / d.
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

/// Fills in the notes, a thread a pivot, and reports the pivots.
template <class T>
CORBEL_DEVICE void describe_pivots(const PivotBlock<T>& block, const ColumnTarget<T>& target) {
  if (warp_index() * warp_size >= block.pivots) return;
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
      row.pivot = notes.flips[j] ? -d : d;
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
  tally_growth<T>(tally, block.rule.sides() - 1, size_key(row.pivot * row.own));
}

template <class T>
CORBEL_DEVICE void store_symmetric(const PivotBlock<T>& block, const ColumnTarget<T>& target) {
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
  tally_growth<T>(target.output.tally, 0, largest);
}

template <class T>
CORBEL_DEVICE void store_lu(const PivotBlock<T>& block, const ColumnTarget<T>& target) {
  const Tile<T>& f = block.f;
  const PivotNotes<T>& notes = *block.notes;
  T* lower = target.output.side(0) + target.tile;
  T* upper = target.output.side(1) + target.tile;
  unsigned largest[2] = {0, 0};
  for (int j = warp_index(); j < block.pivots; j += warp_count()) {
    const T inverse = notes.inverse_own[j];
    for (int i = lane_index(); i < block.pivots; i += warp_size) {
      const T unit = T(i == j ? 1 : 0);
      lower[notes.order[j] * target.stride + i] = i > j ? -f(i, j) * inverse : unit;
      upper[j * target.stride + i] = notes.inverse_own[i] * (i > j ? -f(j, i) * inverse : unit);
    }
    for (int i = block.pivots + lane_index(); i < f.rows; i += warp_size) {
      lower[j * target.stride + i] = f(i, j) = f(i, j) * inverse;
      upper[j * target.stride + i] = f(j, i);
      largest[0] = max(largest[0], size_key(f(i, j)));
      largest[1] = max(largest[1], size_key(f(j, i)));
    }
  }
  tally_growth<T>(target.output.tally, 0, largest[0]);
  tally_growth<T>(target.output.tally, 1, largest[1]);
}

/// Eliminates the block's pivots and stores their block column. Afterwards, and after a barrier,
/// what they take from the trailing rows and columns is F(p:, :p) F(:p, p:).
template <class T>
CORBEL_DEVICE void factor_pivot_block(const PivotBlock<T>& block, const ColumnTarget<T>& target) {
  eliminate(block);
  describe_pivots(block, target);
  __syncthreads();
  block.rule.is_lu() ? store_lu(block, target) : store_symmetric(block, target);
}

}  // namespace corbel::cuda
