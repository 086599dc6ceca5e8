// Products of a term with a vector. Sums are taken in a fixed order, with no atomic operations.
#pragma once

#include "dense/spectral/cuda/enqueue.cuh"
#include "dense/spectral/reduction_jobs.hpp"

namespace corbel::cyclic::spectral {

inline constexpr int product_threads = tile_rows;
inline constexpr int product_warps = product_threads / cuda::warp_size;
inline constexpr int rows_per_lane = tile_rows / cuda::warp_size;

template <class V>
CORBEL_DEVICE V& at(const Block& block, Index row, Index column = 0) {
  return static_cast<V*>(block.data)[row + column * block.stride];
}

template <class V>
struct TileMemory {
  V row_sums[product_warps][tile_rows];
  V at_rows[tile_rows];  ///< v at the tile's rows
  V at_columns[tile_columns];
  Index top[tile_columns];    ///< each column's first local row that is read
  Index below[tile_columns];  ///< and its first that counts in Aᴴ v: the diagonal counts once
};

/// dots[column] = inner(:, column)ᴴ v.
template <class V>
CORBEL_DEVICE void multiply_inner(const Multiply& job, Index column) {
  V sum(0);
#pragma unroll 16
  for (Index i = cuda::thread_index(); i < job.v.rows; i += product_threads) {
    sum = cuda::multiply_add(cuda::conjugate_if(true, at<V>(job.term.inner, i, column)),
                             at<V>(job.v, i), sum);
  }
  sum = sum_over_block(sum);
  if (cuda::thread_index() == 0) at<V>(job.dots, column) = sum;
}

/// Reads a tile once, for both A v and Aᴴ v. A warp takes whole columns of it, several at a time to
/// keep the memory busy, and keeps its rows' sums in registers.
template <class V>
CORBEL_DEVICE void multiply_tile(const Multiply& job, Index down, Index across) {
  constexpr int batch = sizeof(V) > 8 ? 1 : 4;  // as many as registers allow, at two blocks an SM
  const Matrix& a = job.term.a;
  const bool hermitian = job.term.action == Action::hermitian;
  const bool by_rows = job.term.action != Action::adjoint;
  const bool by_columns = job.term.action != Action::plain;
  const Index first_row = down * tile_rows;
  const Index first_column = across * tile_columns;
  const Index height = min(tile_rows, a.local.rows - first_row);
  const Index width = min(tile_columns, a.local.columns - first_column);
  if (hermitian && a.rows.global(first_row + height - 1) < a.columns.global(first_column)) return;

  TileMemory<V>& shared = *cuda::shared_memory<TileMemory<V>>();
  const int thread = cuda::thread_index();
  shared.at_rows[thread] =
      by_columns && thread < height ? at<V>(job.v, a.rows.global(first_row + thread)) : V(0);
  if (thread < width) {
    const Index j = a.columns.global(first_column + thread);
    shared.at_columns[thread] = by_rows ? at<V>(job.v, j) : V(0);
    shared.top[thread] = hermitian ? a.rows.local(j) - first_row : 0;
    shared.below[thread] = hermitian ? a.rows.local(j + 1) - first_row : 0;
  } else if (thread < tile_columns) {
    shared.at_columns[thread] = V(0);
    shared.top[thread] = shared.below[thread] = tile_rows;
  }
  __syncthreads();

  const int lane = cuda::lane_index();
  V sums[rows_per_lane];
  V v[rows_per_lane];
#pragma unroll
  for (int r = 0; r < rows_per_lane; ++r) {
    sums[r] = V(0);
    v[r] = shared.at_rows[lane + r * cuda::warp_size];
  }
  for (int first = cuda::warp_index() * batch; first < width; first += product_warps * batch) {
    V entries[batch][rows_per_lane];
#pragma unroll
    for (int c = 0; c < batch; ++c) {
      const V* column = &at<V>(a.local, first_row, first_column + min(first + c, width - 1));
      const Index top = shared.top[first + c];
#pragma unroll
      for (int r = 0; r < rows_per_lane; ++r) {
        const int i = lane + r * cuda::warp_size;
        entries[c][r] = i >= top && i < height ? column[i] : V(0);
      }
    }
    V dots[batch];
#pragma unroll
    for (int c = 0; c < batch; ++c) {
      const V factor = shared.at_columns[first + c];
      const Index below = shared.below[first + c];
      dots[c] = V(0);
#pragma unroll
      for (int r = 0; r < rows_per_lane; ++r) {
        sums[r] = cuda::multiply_add(entries[c][r], factor, sums[r]);
        if (lane + r * cuda::warp_size >= below) {
          dots[c] = cuda::multiply_add(cuda::conjugate_if(true, entries[c][r]), v[r], dots[c]);
        }
      }
    }
    if (!by_columns) continue;
#pragma unroll
    for (int c = 0; c < batch; ++c) dots[c] = cuda::sum_over_lanes(dots[c], cuda::warp_size);
#pragma unroll
    for (int c = 0; c < batch; ++c) {
      if (lane == c && first + c < width) {
        at<V>(job.column_sums, first_column + first + c, down) = dots[c];
      }
    }
  }
  if (!by_rows) return;

#pragma unroll
  for (int r = 0; r < rows_per_lane; ++r) {
    shared.row_sums[cuda::warp_index()][lane + r * cuda::warp_size] = sums[r];
  }
  __syncthreads();
  if (thread >= height) return;
  V sum(0);
  for (int warp = 0; warp < product_warps; ++warp) sum += shared.row_sums[warp][thread];
  at<V>(job.row_sums, first_row + thread, across) = sum;
}

CORBEL_ANYWHERE Index tiles_down(Index rows) { return (rows + tile_rows - 1) / tile_rows; }
CORBEL_ANYWHERE Index tiles_across(Index columns) {
  return (columns + tile_columns - 1) / tile_columns;
}

/// The first blocks take a column of `inner` each, and the others a tile of A.
template <class V>
__global__ void __launch_bounds__(product_threads, 2) multiply_parts(const Multiply job) {
  const auto block = static_cast<Index>(blockIdx.x);
  if (block < job.term.inner.columns) return multiply_inner<V>(job, block);
  const Index tile =
      job.backward ? static_cast<Index>(gridDim.x) - 1 - block : block - job.term.inner.columns;
  const Index down = tiles_down(job.term.a.local.rows);
  multiply_tile<V>(job, tile % down, tile / down);
}

// In the next kernels a block takes 32 entries of the result, and its warps share each one's terms.

CORBEL_DEVICE Index entry_index() {
  return static_cast<Index>(blockIdx.x) * cuda::warp_size + cuda::lane_index();
}

template <class V>
CORBEL_DEVICE void store_sum_over_warps(V part, const Block& result) {
  V* parts = cuda::shared_memory<V>();
  parts[cuda::thread_index()] = part;
  __syncthreads();
  if (cuda::warp_index() != 0 || entry_index() >= result.rows) return;
  for (int warp = 1; warp < product_warps; ++warp) {
    part += parts[warp * cuda::warp_size + cuda::lane_index()];
  }
  at<V>(result, entry_index()) = part;
}

/// This warp's part of the sum of sums(row, first), ..., sums(row, end − 1).
template <class V>
CORBEL_DEVICE V sum_of_tiles(const Block& sums, Index row, Index first, Index end) {
  V sum(0);
#pragma unroll 8
  for (Index t = first + cuda::warp_index(); t < end; t += product_warps)
    sum += at<V>(sums, row, t);
  return sum;
}

/// y = the tiles' sums − outer dots. Tiles above the diagonal of a Hermitian A have left nothing.
template <class V>
__global__ void __launch_bounds__(product_threads) sum_parts(const Multiply job) {
  const Matrix& a = job.term.a;
  const bool hermitian = job.term.action == Action::hermitian;
  const Index i = entry_index();
  V sum(0);
  if (i < job.y.rows) {
    if (job.term.action != Action::adjoint && a.rows.owns(i)) {
      const Index columns = hermitian ? a.columns.local(i + 1) : a.local.columns;
      sum += sum_of_tiles<V>(job.row_sums, a.rows.local(i), 0, tiles_across(columns));
    }
    const Index top = hermitian ? a.rows.local(i) : 0;
    if (job.term.action != Action::plain && a.columns.owns(i) && top < a.local.rows) {
      sum += sum_of_tiles<V>(job.column_sums, a.columns.local(i), top / tile_rows,
                             tiles_down(a.local.rows));
    }
#pragma unroll 4
    for (Index c = cuda::warp_index(); c < job.term.outer.columns; c += product_warps) {
      sum = cuda::multiply_add(-at<V>(job.term.outer, i, c), at<V>(job.dots, c), sum);
    }
  }
  store_sum_over_warps(sum, job.y);
}

template <class V>
__global__ void __launch_bounds__(product_threads) take_column(const TakeColumn job) {
  const Term& term = job.term;
  const Matrix& a = term.a;
  const Index i = entry_index();
  V sum(0);
  if (i < job.x.rows) {
    const bool in_row = term.action == Action::adjoint;
    const Index row = in_row ? 0 : i;
    const Index column = in_row ? i : 0;
    if (cuda::warp_index() == 0 && a.rows.owns(row) && a.columns.owns(column)) {
      sum = cuda::conjugate_if(in_row, at<V>(a.local, a.rows.local(row), a.columns.local(column)));
    }
#pragma unroll 4
    for (Index c = cuda::warp_index(); c < term.outer.columns; c += product_warps) {
      sum = cuda::multiply_add(-at<V>(term.outer, i, c),
                               cuda::conjugate_if(true, at<V>(term.inner, 0, c)), sum);
    }
  }
  store_sum_over_warps(sum, job.x);
}

}  // namespace corbel::cyclic::spectral
