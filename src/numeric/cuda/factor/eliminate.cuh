// Gaussian elimination of a pivot block, with pivoting among its pivots alone.
//
// Besides the usual step on the columns to its right, a pivot also sweeps the pivot rows of the
// columns to its left. That turns L, in place, into -L⁻¹ D, while the rows below the pivots become
// L D and the trailing block becomes the Schur complement. LU does the same to U.
//
// Pivots go in strips of up to 8 columns. One warp chooses and eliminates a strip's pivots. Then
// all threads work out its pivot rows, and apply it to the rest of the block as one product.
#pragma once

#include "kernels/mma.cuh"
#include "numeric/cuda/factor/strip.cuh"

namespace corbel::cuda {

/// Finds the rows of the pivots [first, end) as each was at its turn, a thread a column. They are
/// final in the columns that `apply_strip` leaves alone.
template <class T, int Rows>
CORBEL_DEVICE void find_pivot_rows(const PivotBlock<T, Rows>& block, int first, int end) {
  const int j = thread_index();
  if (j >= block.f.rows) return;
  StripFactors<T, Rows>& strip = block.notes->strip;
  const bool mirrored = !block.rule.is_lu() && j >= end;
  const int top = j < end ? max(j, static_cast<int>(block.notes->partner[j])) + 1 : 0;
  T* const entries = mirrored ? &block.f(j, first) : &block.f(first, j);
  const int step = mirrored ? block.f.stride : 1;
  const auto takes_part = [&](int s) { return s >= top - first && s < end - first; };
  T column[strip_width];
#pragma unroll
  for (int s = 0; s < strip_width; ++s) {
    column[s] = takes_part(s) ? entries[s * step] : T(0);
    column[s] = conjugate_if(mirrored && block.rule.conjugates(), column[s]);
  }
  if (!mirrored) {
#pragma unroll
    for (int s = 1; s < strip_width; ++s) {
#pragma unroll
      for (int c = 0; c < s; ++c) {
        column[s] = multiply_add(strip.multiplier(first + s, c), column[c], column[s]);
      }
    }
  }
  const bool is_final = !mirrored && (j < end || j >= block.pivots);
#pragma unroll
  for (int s = 0; s < strip_width; ++s) {
    strip.pivot_row(s, j) = takes_part(s) ? column[s] : T(0);
    if (is_final && takes_part(s)) entries[s] = column[s];
  }
}

/// A bit for each of the 16 columns from `left` in which row i takes the product of the strip that
/// ends at `end`.
template <class T, int Rows>
CORBEL_DEVICE unsigned changed_columns(const PivotBlock<T, Rows>& block, int end, int i, int left) {
  const auto before = [&](int column) { return (1U << min(max(column - left, 0), 16)) - 1; };
  const bool is_eliminated = i < end;
  const int from = !is_eliminated && i < block.pivots ? 0 : end;
  const int end_in_lu = is_eliminated ? block.pivots : block.f.rows;
  const int to = block.rule.is_lu() ? end_in_lu : i + 1;
  return i < block.f.rows ? before(to) & ~before(from) : 0U;
}

/// Adds the product of the strip of pivots [first, end) to the rest of the block. A warp takes 16 x
/// 16 entries at a time, laid out as two tensor-core fragments.
template <class T, int Rows>
CORBEL_DEVICE void apply_strip(const PivotBlock<T, Rows>& block, int first, int end, int warp) {
  constexpr int patches = Rows / 16;
  const Tile<T>& f = block.f;
  StripFactors<T, Rows>& strip = block.notes->strip;
  const bool lu = block.rule.is_lu();
  const int g = lane_index() / 4;
  const int t = lane_index() % 4;
  for (int patch = warp; patch < patches * patches; patch += warp_count()) {
    const int top = patch / patches * 16;
    const int left = patch % patches * 16;
    if (max(top, left) >= f.rows || max(top, left) + 16 <= end || (!lu && left > top)) continue;
    // Bit j is set if column `left + 2 t + j` changes, in each of the two rows of the lane.
    const unsigned changes[2] = {changed_columns(block, end, top + g, left) >> 2 * t,
                                 changed_columns(block, end, top + g + 8, left) >> 2 * t};
    T* const corner = f.data + (left + 2 * t) * f.stride + top + g;
    T sums[2][4];
    const auto for_each = [&](auto visit) {
#pragma unroll
      for (int e = 0; e < 8; ++e) visit(e % 4 / 2, e / 4 * 8 + e % 2, sums[e / 4][e % 4]);
    };
    for_each([&](int r, int j, T& sum) {
      sum = (changes[r] >> j & 1U) != 0 ? corner[j * f.stride + 8 * r] : T(0);
    });
    if constexpr (has_tensor_cores<T>) {
      T a[4];
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        const int s = t + e / 2 * 4;
        a[e] = s < end - first ? strip.multiplier(top + g + e % 2 * 8, s) : T(0);
      }
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int j = left + 8 * half + g;
        const T b[2] = {strip.pivot_row(t, j), strip.pivot_row(t + 4, j)};
        mma(a, b, sums[half]);
      }
    } else {
      for (int s = 0; s < end - first; ++s) {
        for_each([&](int r, int j, T& sum) {
          sum = multiply_add(strip.multiplier(top + g + 8 * r, s),
                             strip.pivot_row(s, left + 2 * t + j), sum);
        });
      }
    }
    for_each([&](int r, int j, const T& sum) {
      if ((changes[r] >> j & 1U) != 0) corner[j * f.stride + 8 * r] = sum;
    });
  }
}

/// Needs a power of two of warps, and `Rows` threads or more. Begins and ends with a barrier.
template <class T, int Rows>
CORBEL_DEVICE void eliminate(const PivotBlock<T, Rows>& block) {
  PivotNotes<T, Rows>& notes = *block.notes;
  if (const int j = thread_index(); j < Rows) {
    notes.order[j] = notes.partner[j] = static_cast<std::uint8_t>(j);
    notes.flips[j] = notes.has_pairs = false;
  }
  __syncthreads();
  // Taken from a lane, this is known to be the same in all, which spares the checks for divergence.
  const int warp = from_lane(warp_index(), 0);
  // Blocks that share an SM should not all load the same one of its schedulers.
  const bool leads = warp == (static_cast<int>(blockIdx.x) & (warp_count() - 1));
  for (int first = 0; first < block.pivots;) {
    if (leads) {
      notes.strip_end = block.rule.is_lu() ? Strip<T, Rows, true>(block, first).eliminate()
                                           : Strip<T, Rows, false>(block, first).eliminate();
    }
    __syncthreads();
    const int end = notes.strip_end;
    find_pivot_rows(block, first, end);
    __syncthreads();
    apply_strip(block, first, end, warp);
    __syncthreads();
    first = end;
  }
}

}  // namespace corbel::cuda
