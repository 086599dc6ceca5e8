// Turns an eliminated pivot block into the stored form of symbolic/schedule/panel.hpp.
//
// Symmetric: F = L E Lᴴ, and N E Nᴴ = S. So X = (L E) Nᴴ S, and the inverted block is N L⁻¹ P. The
// notes hold each pivot's row of N (`own`, `other`) and its column of E⁻¹.
// LU: the sides are L, with its unit diagonal, and Uᵀ. The notes hold 1 / d.
#pragma once

#include "numeric/cuda/factor/eliminate.cuh"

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
template <class T, int Rows>
CORBEL_DEVICE void describe_pivots(const PivotBlock<T, Rows>& block,
                                   const ColumnTarget<T>& target) {
  if (warp_index() * warp_size >= block.pivots) return;
  PivotNotes<T, Rows>& notes = *block.notes;
  PivotScales<T, Rows>& scales = notes.scales;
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
    scales.inverse_own[j] = quick_reciprocal(d);
    scales.inverse_other[j] = T(0);
    if (block.rule.is_lu()) {
      row.pivot = notes.flips[j] ? -d : d;
    } else {
      row = normalize_row(T(1), T(0), d, block.rule.conjugates());
    }
  } else if (holds) {
    const bool second = notes.partner[j] < j;
    const PivotPair<T> pair = block.pair(second ? j - 1 : j);
    const T inverse = reciprocal(pair.determinant());
    scales.inverse_own[j] = (second ? pair.a : pair.c) * inverse;
    scales.inverse_other[j] = -(second ? pair.b_bar() : pair.b) * inverse;
    row = split_pair(pair, second ? 1 : 0);
    found = row.pivot;
  }
  if (holds) {
    scales.own[j] = row.own;
    scales.other[j] = row.other;
    notes.flips[j] = row.negative;
    target.output.pivots[target.first_pivot + j] = row.pivot;
  }
  tally_pivots(tally, target.output.signs + 2 * Offset{target.block} + warp_index(), holds, found,
               row.negative);
  tally_growth<T>(tally, block.rule.sides() - 1, size_key(row.pivot * row.own));
}

/// Lanes take rows and warps take columns. `Pairs` says whether any pivot is 2 x 2.
template <bool Pairs, class T, int Rows>
CORBEL_DEVICE void store_symmetric(const PivotBlock<T, Rows>& block,
                                   const ColumnTarget<T>& target) {
  const Tile<T>& f = block.f;
  const PivotNotes<T, Rows>& notes = *block.notes;
  const PivotScales<T, Rows>& scales = notes.scales;
  const bool hermitian = block.rule.conjugates();
  T* stored = target.output.factors + target.tile;
  unsigned largest = 0;
  for (int i = lane_index(); i < f.rows; i += warp_size) {
    const bool below = i >= block.pivots;
    const T* own = below ? scales.own : scales.inverse_own;
    const T* other = below ? scales.other : scales.inverse_other;
    const T row_scale = scales.own[i];
#pragma unroll(Pairs ? 1 : 4)
    for (int j = warp_index(); j < block.pivots; j += warp_count()) {
      const int partner = Pairs ? notes.partner[j] : j;
      // An entry of F Nᴴ below the pivots, and of F E⁻¹ among them.
      const auto scaled = [&](int row) {
        const T value = f(row, j) * conjugate_if(hermitian && below, own[j]);
        if (!Pairs) return value;
        return multiply_add(f(row, partner), conjugate_if(hermitian && below, other[j]), value);
      };
      const auto inverse_of_l = [&](int row, T entry) {
        return row > max(j, partner) ? -entry : T(row == j ? 1 : 0);
      };
      const T entry = scaled(i);
      T inverse = row_scale * inverse_of_l(i, entry);
      if (Pairs && !below && notes.partner[i] != i) {
        inverse += scales.other[i] * inverse_of_l(notes.partner[i], scaled(notes.partner[i]));
      }
      const T x = notes.flips[j] ? -entry : entry;
      const int column = notes.order[j];
      stored[(below ? j : column) * target.stride + i] = below ? x : inverse;
      largest = max(largest, below ? size_key(entry) : 0U);
    }
  }
  tally_growth<T>(target.output.tally, 0, largest);
}

template <class T, int Rows>
CORBEL_DEVICE void store_lu(const PivotBlock<T, Rows>& block, const ColumnTarget<T>& target) {
  const Tile<T>& f = block.f;
  const PivotNotes<T, Rows>& notes = *block.notes;
  T* lower = target.output.side(0) + target.tile;
  T* upper = target.output.side(1) + target.tile;
  unsigned largest[2] = {0, 0};
  for (int i = lane_index(); i < f.rows; i += warp_size) {
    const bool below = i >= block.pivots;
    const T row_scale = notes.scales.inverse_own[i];
#pragma unroll 4
    for (int j = warp_index(); j < block.pivots; j += warp_count()) {
      const T inverse = notes.scales.inverse_own[j];
      const T unit = T(i == j ? 1 : 0);
      const T l = f(i, j) * inverse;
      const T u = f(j, i);
      const T inverse_of_l = i > j ? -l : unit;
      const T inverse_of_u = row_scale * (i > j ? -u * inverse : unit);
      const int column = notes.order[j];
      lower[(below ? j : column) * target.stride + i] = below ? l : inverse_of_l;
      upper[j * target.stride + i] = below ? u : inverse_of_u;
      largest[0] = max(largest[0], below ? size_key(l) : 0U);
      largest[1] = max(largest[1], below ? size_key(u) : 0U);
    }
  }
  tally_growth<T>(target.output.tally, 0, largest[0]);
  tally_growth<T>(target.output.tally, 1, largest[1]);
}

/// Eliminates the block's pivots and stores their block column. Their Schur complement is left in
/// the trailing rows and columns, for any thread to read.
template <class T, int Rows>
CORBEL_DEVICE void factor_pivot_block(const PivotBlock<T, Rows>& block,
                                      const ColumnTarget<T>& target) {
  eliminate(block);
  describe_pivots(block, target);
  __syncthreads();
  if (block.rule.is_lu()) {
    store_lu(block, target);
  } else if (block.notes->has_pairs) {
    store_symmetric<true>(block, target);
  } else {
    store_symmetric<false>(block, target);
  }
}

}  // namespace corbel::cuda
