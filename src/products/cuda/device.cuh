// What the products' kernels share, beyond the primitives of the solver's.
#pragma once

#include <climits>

#include "kernels/launch.cuh"
#include "kernels/memory.cuh"
#include "kernels/warp.cuh"
#include "products/cuda/launches.hpp"

namespace corbel::products::gpu {

using namespace corbel::cuda;

/// Numbers that move together, in accesses of up to 16 bytes.
template <class T, int Count>
struct alignas(sizeof(T) * Count < 16 ? sizeof(T) * Count : 16) Run {
  T at[Count];
};

template <int Count, class T>
CORBEL_DEVICE Run<T, Count> load_run(const T* first) {
  return *reinterpret_cast<const Run<T, Count>*>(first);
}

template <int Count, class T>
CORBEL_DEVICE void store_run(T* first, const Run<T, Count>& run) {
  *reinterpret_cast<Run<T, Count>*>(first) = run;
}

CORBEL_DEVICE Offset thread_in_grid() { return Offset{blockIdx.x} * blockDim.x + threadIdx.x; }

/// Calls `body(first, second)` with two conditions as constants.
template <class Body>
CORBEL_DEVICE void with_constants(bool first, bool second, Body body) {
  if (first) {
    second ? body(std::true_type{}, std::true_type{}) : body(std::true_type{}, std::false_type{});
  } else {
    second ? body(std::false_type{}, std::true_type{}) : body(std::false_type{}, std::false_type{});
  }
}

/// As `launch`, but refuses a number of blocks that a grid cannot hold.
template <class Arguments>
[[nodiscard]] cudaError_t launch_blocks(void (*kernel)(Arguments), Offset blocks, int threads,
                                        std::size_t shared_bytes, cudaStream_t stream,
                                        const std::type_identity_t<Arguments>& arguments) {
  if (blocks > INT_MAX) return cudaErrorInvalidConfiguration;
  return launch(kernel,
                {static_cast<unsigned>(blocks), static_cast<unsigned>(threads), shared_bytes},
                stream, arguments);
}

}  // namespace corbel::products::gpu
