// What the Hopper kernel's host code asks of CUDA. tests/products emulates this file.
#pragma once

#include <cuda.h>

#include "core/system.hpp"
#include "products/cuda/device.cuh"
#include "products/hopper/boxes.hpp"

/// A context exists by now, so the driver is loaded. Corbel does not link it.
#define CORBEL_DRIVER_FUNCTION(NAME) \
  reinterpret_cast<decltype(&NAME)>(system::find_loaded_symbol("/libcuda.so", #NAME))

namespace corbel::products::gpu {

using TensorMap = CUtensorMap;

inline cudaError_t encode(TensorMap& map, const Boxes& boxes) {
  static const auto function = CORBEL_DRIVER_FUNCTION(cuTensorMapEncodeTiled);
  if (function == nullptr) return cudaErrorInsufficientDriver;
  const auto wide = [](Offset count) { return static_cast<cuuint64_t>(count); };
  const cuuint64_t sizes[] = {wide(boxes.length), wide(boxes.lines), wide(boxes.batch)};
  const cuuint64_t pitches[] = {wide(boxes.pitch), wide(boxes.batch_pitch)};
  const cuuint32_t box[] = {static_cast<cuuint32_t>(line_bytes / boxes.element_bytes),
                            static_cast<cuuint32_t>(boxes.box_lines), 1};
  const cuuint32_t steps[] = {1, 1, 1};
  const CUtensorMapDataType type = boxes.element_bytes == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
                                   : boxes.element_bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                                                              : CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  const CUresult result =
      function(&map, type, 3, const_cast<void*>(boxes.data), sizes, pitches, box, steps,
               CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
               CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue;
}

/// A number that no other context of the process has had, or 0 if none is current.
inline unsigned long long current_context() {
  static const auto function = CORBEL_DRIVER_FUNCTION(cuCtxGetId);
  unsigned long long number = 0;
  return function != nullptr && function(nullptr, &number) == CUDA_SUCCESS ? number + 1 : 0;
}

/// Launches one kernel in clusters.
template <class Arguments>
class ClusterLaunch {
 public:
  ClusterLaunch(void (*kernel)(Arguments), const ClusterGrid& grid, cudaStream_t stream)
      : kernel_(reinterpret_cast<const void*>(kernel)),
        configuration_{dim3(grid.clusters * grid.cluster),
                       dim3(grid.threads),
                       static_cast<std::size_t>(grid.shared_bytes),
                       stream,
                       attributes_,
                       1} {
    attributes_[0].id = cudaLaunchAttributeClusterDimension;
    attributes_[0].val.clusterDim = {static_cast<unsigned>(grid.cluster), 1, 1};
    attributes_[1].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes_[1].val.programmaticStreamSerializationAllowed = 1;
  }
  ClusterLaunch(const ClusterLaunch&) = delete;
  ClusterLaunch& operator=(const ClusterLaunch&) = delete;

  cudaError_t allow_shared(int bytes) const {
    return cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  }

  /// Estimates how many clusters can run at once.
  cudaError_t count_resident(int& clusters) const {
    return cudaOccupancyMaxActiveClusters(&clusters, kernel_, &configuration_);
  }

  /// Blocks may start before the stream's last kernel has ended, and so must `take_turn`.
  cudaError_t run(Arguments& arguments) {
    const bool clustered = attributes_[0].val.clusterDim.x > 1;
    configuration_.attrs = clustered ? attributes_ : attributes_ + 1;
    configuration_.numAttrs = clustered ? 2 : 1;
    void* pointer = &arguments;
    return cudaLaunchKernelExC(&configuration_, kernel_, &pointer);
  }

 private:
  const void* kernel_;
  cudaLaunchAttribute attributes_[2] = {};
  cudaLaunchConfig_t configuration_;
};

}  // namespace corbel::products::gpu
