// The emulated GPU's driver is always started, and its kernels suit any card.
#include "numeric/cuda/driver.hpp"

#include <cuda_runtime.h>

#include "numeric/cuda/executor.hpp"

namespace corbel::cuda {

bool gpu_is_started() { return true; }

bool is_device_memory(const void* pointer) {
  cudaPointerAttributes attributes{};
  cudaPointerGetAttributes(&attributes, pointer);
  return attributes.type == cudaMemoryTypeDevice;
}

bool has_kernels_for(int /*capability*/) { return true; }

}  // namespace corbel::cuda
