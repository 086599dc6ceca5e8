// What the kernels of the eigenvalue routines share: launching, and sums over a thread block.
#pragma once

#include "core/types.hpp"
#include "kernels/launch.cuh"
#include "kernels/warp.cuh"
#include "numeric/cuda/context.hpp"

namespace corbel::cyclic::spectral {

template <class Arguments>
void enqueue(void (*kernel)(Arguments), cuda::Grid grid, cudaStream_t stream,
             const std::type_identity_t<Arguments>& arguments) {
  cuda::check(cuda::launch(kernel, grid, stream, arguments),
              "finding eigenvalues or singular values");
}

inline unsigned groups_of(int width, Offset count) {
  return static_cast<unsigned>((count + width - 1) / width);
}

/// The sum over the block, in every thread. Takes a V of shared memory for each warp, once.
template <class V>
CORBEL_DEVICE V sum_over_block(V value) {
  V* of_warps = cuda::shared_memory<V>();
  value = cuda::sum_over_lanes(value, cuda::warp_size);
  if (cuda::lane_index() == 0) of_warps[cuda::warp_index()] = value;
  __syncthreads();
  V sum(0);
  for (int warp = 0; warp < cuda::warp_count(); ++warp) sum += of_warps[warp];
  return sum;
}

}  // namespace corbel::cyclic::spectral
