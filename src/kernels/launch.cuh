// Launching kernels, and their shared memory. Kernels use these and never `<<<>>>` or `__shared__`,
// so that the tests can compile the same source for a CPU.
#pragma once

#include <cstddef>
#include <type_traits>

#include <cuda_runtime.h>

#include "kernels/scalar.cuh"

namespace corbel::cuda {

struct Grid {
  unsigned blocks = 1;
  unsigned threads = 1;
  std::size_t shared_bytes = 0;
};

/// A kernel must opt in to more dynamic shared memory than this.
inline constexpr std::size_t default_shared_bytes = std::size_t{48} << 10;

/// Enqueues a kernel that takes one argument. An empty grid is no error.
template <class Arguments>
[[nodiscard]] cudaError_t launch(void (*kernel)(Arguments), Grid grid, cudaStream_t stream,
                                 std::type_identity_t<Arguments> arguments) {
  if (grid.blocks == 0) return cudaSuccess;
  if (grid.shared_bytes > default_shared_bytes) {
    const cudaError_t status = cudaFuncSetAttribute(
        kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(grid.shared_bytes));
    if (status != cudaSuccess) return status;
  }
  void* pointer = &arguments;
#ifdef __CUDACC__
  const void* entry = reinterpret_cast<const void*>(kernel);  // as early CUDA 12 wants it
#else
  const auto entry = kernel;
#endif
  return cudaLaunchKernel(entry, dim3(grid.blocks), dim3(grid.threads), &pointer, grid.shared_bytes,
                          stream);
}

/// The block's dynamic shared memory, aligned to 16 bytes.
template <class T>
CORBEL_DEVICE T* shared_memory() {
#ifdef __CUDACC__
  extern __shared__ __align__(16) unsigned char dynamic_shared[];
  return reinterpret_cast<T*>(dynamic_shared);
#else
  return static_cast<T*>(emulated_shared_memory());
#endif
}

/// The block's working memory: shared or, if `spill` is not null, its part of that array. Only
/// sm_75 has too little shared memory for any kernel here, so code for later cards does not ask.
template <class Memory>
CORBEL_DEVICE Memory& block_memory([[maybe_unused]] void* spill) {
#if __CUDA_ARCH__ < 800
  if (spill != nullptr) return static_cast<Memory*>(spill)[blockIdx.x];
#endif
  return *shared_memory<Memory>();
}

}  // namespace corbel::cuda
