// Lanes and warps of a one-dimensional thread block, and what a whole warp does together.
#pragma once

#include "kernels/scalar.cuh"

namespace corbel::cuda {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xffffffffU;

CORBEL_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
CORBEL_DEVICE int thread_count() { return static_cast<int>(blockDim.x); }
CORBEL_DEVICE int lane_index() { return thread_index() % warp_size; }
CORBEL_DEVICE int warp_index() { return thread_index() / warp_size; }
CORBEL_DEVICE int warp_count() { return thread_count() / warp_size; }

/// The value that lane `source` holds.
template <class T>
CORBEL_DEVICE T from_lane(T value, int source) {
  if constexpr (has_imaginary_part<T>) {
    return {from_lane(value.re, source), from_lane(value.im, source)};
  } else {
    return __shfl_sync(all_lanes, value, source);
  }
}

/// The values that lanes `first`, `first` + 1, ... hold.
template <class T, int Count>
CORBEL_DEVICE void from_lanes(T value, int first, T (&values)[Count]) {
#ifdef __CUDACC__
#pragma unroll
  for (int i = 0; i < Count; ++i) values[i] = from_lane(value, first + i);
#else
  const auto& warp = emulator::gather(value);
  for (int i = 0; i < Count; ++i) values[i] = warp.template of<T>(first + i);
#endif
}

/// The sum over each run of `width` lanes, a power of two, in every lane of the run.
template <class T>
CORBEL_DEVICE T sum_over_lanes(T value, int width) {
  for (int distance = 1; distance < width; distance *= 2) {
    value += from_lane(value, lane_index() ^ distance);
  }
  return value;
}

CORBEL_DEVICE unsigned max_over_warp(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(all_lanes, value);
#else
  for (int distance = 1; distance < warp_size; distance *= 2) {
    value = max(value, from_lane(value, lane_index() ^ distance));
  }
  return value;
#endif
}

}  // namespace corbel::cuda
