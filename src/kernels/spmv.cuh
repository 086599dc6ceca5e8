// Sums along the rows of a CSR matrix, in an order that depends on its pattern alone.
#pragma once

#include "kernels/scalar.cuh"
#include "kernels/spmv_layout.hpp"

namespace corbel::cuda {

/// One thread's share of a row: entries `first`, `first + lanes`, ... below `end`.
struct RowShare {
  Index row = 0;
  Offset first = 0;
  Offset end = 0;
  int lanes = 1;
  /// False for a thread that has no row, and only keeps its warp company.
  bool active = false;
  Index segment = 0;
  Index part = 0;  ///< which of the row's segments this is
  Index parts = 1;

  [[nodiscard]] CORBEL_DEVICE bool is_first_lane() const {
    return active && (threadIdx.x & (lanes - 1)) == 0;
  }
};

CORBEL_DEVICE RowShare share_of_segment(const CsrRows& rows, Index segment) {
  if (segment >= rows.segment_count) return {.lanes = 32};
  const RowSegment cut = rows.segments[segment];
  const Offset begin = rows.starts[cut.row] + Offset{cut.index} * segment_entries;
  const Offset end = min(rows.starts[cut.row + 1], begin + segment_entries);
  return {cut.row, begin + threadIdx.x % 32, end, 32, true, segment, cut.index, cut.count};
}

CORBEL_DEVICE RowShare share_of_short_row(const CsrRows& rows, Offset thread) {
  RowShare share;
  share.lanes = 1 << rows.lane_bits;
  if (thread >> rows.lane_bits >= rows.n) return share;
  share.row = static_cast<Index>(thread >> rows.lane_bits);
  const Offset begin = rows.starts[share.row];
  const Offset end = rows.starts[share.row + 1];
  share.active = end - begin <= entries_per_lane * share.lanes;
  share.first = begin + (thread & (share.lanes - 1));
  share.end = share.active ? end : begin;
  return share;
}

/// Calls `body(share)` in every thread, the same number of times. Over blocks 0 to `rows.blocks`,
/// of `spmv_threads` each, the shares cover every entry once.
template <class Body>
CORBEL_DEVICE void for_each_share(const CsrRows& rows, unsigned block, Body&& body) {
  const bool long_rows = block < rows.segment_blocks;
  const int passes = long_rows ? 1 : rows.passes;
  const Offset first_tile = (Offset{block} - rows.segment_blocks) * passes;
#pragma unroll 1
  for (int pass = 0; pass < passes; ++pass) {
    body(long_rows ? share_of_segment(rows, block * spmv_warps + threadIdx.x / 32)
                   : share_of_short_row(rows, (first_tile + pass) * spmv_threads + threadIdx.x));
  }
}

/// Calls `body(share)` once in every thread, of `rows.single_pass_blocks()` blocks. With no loop
/// around it, and a copy for each kind of row, a small body fits the registers of a full SM.
template <class Body>
CORBEL_DEVICE void with_share(const CsrRows& rows, unsigned block, Body&& body) {
  if (block < rows.segment_blocks) {
    body(share_of_segment(rows, block * spmv_warps + threadIdx.x / 32));
  } else {
    body(
        share_of_short_row(rows, Offset{block - rows.segment_blocks} * spmv_threads + threadIdx.x));
  }
}

/// Calls `body(k, column, value)` on a share's entries. So that several loads are in flight at once
/// it pads them with zeros, whose `k` is `none` and whose column is one of the row's.
template <class V, class Body>
CORBEL_DEVICE void for_each_entry(const CsrRows& rows, const V* values, const RowShare& share,
                                  Body&& body) {
  constexpr int batch = 4;
  const auto count = static_cast<int>(share.end - share.first);
  const Index* columns = rows.columns + share.first;
  values += share.first;
#pragma unroll 1
  for (int k = 0; k < count; k += batch * share.lanes) {
    Index column[batch];
    V value[batch];
#pragma unroll
    for (int j = 0; j < batch; ++j) {
      const int place = k + j * share.lanes;
      const bool real = j == 0 || place < count;
      column[j] = real ? columns[place] : none;
      value[j] = real ? values[place] : V(0);
    }
#pragma unroll
    for (int j = 0; j < batch; ++j) {
      const bool real = j == 0 || column[j] != none;
      body(real ? share.first + k + j * share.lanes : Offset{none}, real ? column[j] : column[0],
           value[j]);
    }
  }
}

/// Where the segments of a row leave their sums for the last of them to arrive.
struct SplitSums {
  double* sums = nullptr;        ///< as many for each split segment as a thread has
  unsigned* arrivals = nullptr;  ///< one for each; zero between launches
};

template <int Count>
CORBEL_DEVICE void add_across_lanes(double (&sums)[Count], int lanes) {
#pragma unroll 1
  for (int step = lanes / 2; step > 0; step /= 2) {
#pragma unroll
    for (int s = 0; s < Count; ++s) sums[s] += __shfl_xor_sync(~0U, sums[s], step);
  }
}

/// Kahan's sum of every 32nd term, so that the error does not grow with their number.
CORBEL_DEVICE double lane_sum(const double* terms, Index count, int stride) {
  double sum = 0;
  double excess = 0;
#pragma unroll 1
  for (Index k = threadIdx.x % 32; k < count; k += 32) {
    const double term = __ldcg(terms + Offset{k} * stride) - excess;
    const double next = sum + term;
    excess = (next - sum) - term;
    sum = next;
  }
  return sum;
}

/// Adds up each thread's `sums` over its row. Returns true in the one thread that then holds the
/// row's totals. Whole warps must call it; none waits for another.
template <int Count>
CORBEL_DEVICE bool add_across_row(double (&sums)[Count], const RowShare& share, SplitSums split) {
  add_across_lanes(sums, share.lanes);
  if (share.parts == 1) return share.is_first_lane();

  const Index first = share.segment - share.part;
  unsigned earlier = 0;
  if (share.is_first_lane()) {
#pragma unroll
    for (int s = 0; s < Count; ++s) split.sums[Offset{share.segment} * Count + s] = sums[s];
    __threadfence();
    earlier = atomicAdd(split.arrivals + first, 1U);
    __threadfence();
  }
  __syncwarp();
  if (__shfl_sync(~0U, earlier, 0) + 1 != static_cast<unsigned>(share.parts)) return false;
#pragma unroll
  for (int s = 0; s < Count; ++s) {
    sums[s] = lane_sum(split.sums + Offset{first} * Count + s, share.parts, Count);
  }
  add_across_lanes(sums, 32);
  if (share.is_first_lane()) split.arrivals[first] = 0;
  return share.is_first_lane();
}

/// The scalar in which sums over V are taken, and the doubles that it is made of.
template <class V>
using Wide = std::conditional_t<has_imaginary_part<V>, Complex<double>, double>;
template <class V>
inline constexpr int parts_of = has_imaginary_part<V> ? 2 : 1;

template <class V>
CORBEL_DEVICE Wide<V> join_parts(const double* parts) {
  if constexpr (has_imaginary_part<V>) {
    return {parts[0], parts[1]};
  } else {
    return parts[0];
  }
}

/// sum += a x, on the parts of the sum.
template <class W>
CORBEL_DEVICE void add_product(W a, W x, double* sum) {
  const W result = multiply_add(a, x, join_parts<W>(sum));
  sum[0] = real_part(result);
  if constexpr (has_imaginary_part<W>) sum[1] = result.im;
}

template <class V>
struct SpmvArguments {
  CsrRows rows;
  const V* values;
  bool conjugate;
  SplitSums split;
  const V* x;
  V* y;
};

/// y = A x or conj(A) x, summed in double precision, by `rows.blocks` blocks of `spmv_threads`.
template <class V>
__global__ void __launch_bounds__(spmv_threads) spmv(const SpmvArguments<V> a) {
  for_each_share(a.rows, blockIdx.x, [&](const RowShare& share) {
    double sum[parts_of<V>] = {};
    for_each_entry(a.rows, a.values, share, [&](Offset /*k*/, Index column, V value) {
      add_product(conjugate_if(a.conjugate, Wide<V>(value)), Wide<V>(a.x[column]), sum);
    });
    if (add_across_row(sum, share, a.split)) a.y[share.row] = V(join_parts<V>(sum));
  });
}

}  // namespace corbel::cuda
