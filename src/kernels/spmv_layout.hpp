// A CSR pattern in device memory, with its rows shared out so that no warp has much more to do than
// another.
#pragma once

#include <cstdint>

#include <cuda_runtime.h>

#include "core/types.hpp"

namespace corbel::cuda {

/// An array of offsets, stored in 32 bits each if all of them fit.
struct Offsets {
  const std::int32_t* narrow = nullptr;
  const Offset* wide = nullptr;

  [[nodiscard]] __host__ __device__ bool empty() const {
    return narrow == nullptr && wide == nullptr;
  }
  __device__ Offset operator[](Offset k) const { return wide != nullptr ? wide[k] : narrow[k]; }
};

inline constexpr int spmv_threads = 256;
inline constexpr int spmv_warps = spmv_threads / 32;
/// The most entries that one lane adds up. It bounds both a warp's time and its rounding error.
inline constexpr int entries_per_lane = 16;
inline constexpr int segment_entries = 32 * entries_per_lane;

/// Part `index` of the `count` parts of a long row, each of `segment_entries` but the last.
struct RowSegment {
  Index row;
  Index index;
  Index count;
};

/// A *short* row, of at most `entries_per_lane << lane_bits` entries, goes to `1 << lane_bits`
/// lanes. A longer one is cut into segments, which go to a warp each. The first blocks of a grid
/// take the segments, and the rest take the rows in order, `passes` blockfuls each.
struct CsrRows {
  Index n = 0;
  Offsets starts;
  const Index* columns = nullptr;

  int lane_bits = 0;
  int passes = 1;
  /// Those of one row are consecutive, and those of rows that have several come first.
  const RowSegment* segments = nullptr;
  Index segment_count = 0;
  Index split_segments = 0;
  unsigned segment_blocks = 0;
  unsigned blocks = 0;

  [[nodiscard]] Offset single_pass_blocks() const {
    return segment_blocks + ((Offset{n} << lane_bits) + spmv_threads - 1) / spmv_threads;
  }
};

}  // namespace corbel::cuda
