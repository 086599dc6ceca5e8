// Hopper's clusters, barriers in shared memory, and tensor copies. Addresses are in shared memory,
// and mean the same place in each block of a cluster. tests/products emulates this file.
#pragma once

#include <cuda.h>

#include "core/system.hpp"
#include "products/cuda/device.cuh"
#include "products/hopper/boxes.hpp"

namespace corbel::products::gpu {

using TensorMap = CUtensorMap;

inline cudaError_t encode(TensorMap& map, const Boxes& boxes) {
  // A context exists by now, so the driver is loaded. Corbel does not link it.
  static const auto function = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(
      system::find_loaded_symbol("/libcuda.so", "cuTensorMapEncodeTiled"));
  if (function == nullptr) return cudaErrorInsufficientDriver;
  const auto wide = [](Offset count) { return static_cast<cuuint64_t>(count); };
  const cuuint64_t sizes[] = {wide(boxes.length), wide(boxes.lines), wide(boxes.batch)};
  const cuuint64_t pitches[] = {wide(boxes.pitch), wide(boxes.batch_pitch)};
  const cuuint32_t box[] = {static_cast<cuuint32_t>(line_bytes / boxes.element_bytes),
                            static_cast<cuuint32_t>(boxes.box_lines), 1};
  const cuuint32_t steps[] = {1, 1, 1};
  const CUresult result = function(
      &map,
      boxes.element_bytes == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_UINT16, 3,
      const_cast<void*>(boxes.data), sizes, pitches, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
      CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue;
}

/// Launches one kernel in clusters of one size.
template <class Arguments>
class ClusterLaunch {
 public:
  ClusterLaunch(void (*kernel)(Arguments), int cluster, int threads, int shared_bytes,
                cudaStream_t stream)
      : kernel_(reinterpret_cast<const void*>(kernel)), cluster_(cluster) {
    attribute_.id = cudaLaunchAttributeClusterDimension;
    attribute_.val.clusterDim.x = cluster;
    attribute_.val.clusterDim.y = attribute_.val.clusterDim.z = 1;
    configuration_ = {dim3(cluster), dim3(threads), static_cast<std::size_t>(shared_bytes),
                      stream,        &attribute_,   1};
  }
  ClusterLaunch(const ClusterLaunch&) = delete;
  ClusterLaunch& operator=(const ClusterLaunch&) = delete;

  /// Readies the kernel, and estimates how many clusters can run at once.
  cudaError_t prepare(int& resident) {
    cudaError_t status = cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                              static_cast<int>(configuration_.dynamicSmemBytes));
    if (status != cudaSuccess) return status;
    if (cluster_ > 1) return cudaOccupancyMaxActiveClusters(&resident, kernel_, &configuration_);
    int device = 0;
    status = cudaGetDevice(&device);
    if (status != cudaSuccess) return status;
    return cudaDeviceGetAttribute(&resident, cudaDevAttrMultiProcessorCount, device);
  }

  cudaError_t run(int clusters, Arguments& arguments) {
    configuration_.gridDim = dim3(clusters * cluster_);
    void* pointer = &arguments;
    return cudaLaunchKernelExC(&configuration_, kernel_, &pointer);
  }

 private:
  const void* kernel_;
  int cluster_;
  cudaLaunchAttribute attribute_{};
  cudaLaunchConfig_t configuration_{};
};

CORBEL_DEVICE unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Waits for every thread of the cluster, whose blocks the hardware runs together.
CORBEL_DEVICE void sync_cluster() {
  asm volatile("barrier.cluster.arrive;\n barrier.cluster.wait;" ::: "memory");
}

CORBEL_DEVICE void initialize_barrier(unsigned barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

/// Makes the next `sync_cluster` show new barriers to the other blocks and to the copy engine.
CORBEL_DEVICE void publish_barriers() {
  asm volatile("fence.mbarrier_init.release.cluster;\n fence.proxy.async.shared::cta;" ::
                   : "memory");
}

/// Arrives, and makes the phase wait for this many bytes of copies too.
CORBEL_DEVICE void arrive_expecting(unsigned barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

/// Arrives at the barrier of the cluster's block `rank`.
CORBEL_DEVICE void arrive_in_block(unsigned barrier, unsigned rank) {
  asm volatile(
      "{\n .reg .b32 remote;\n"
      "mapa.shared::cluster.u32 remote, %0, %1;\n"
      "mbarrier.arrive.shared::cluster.b64 _, [remote];\n}" ::"r"(barrier),
      "r"(rank)
      : "memory");
}

/// Waits for the end of the phase with this parity. A wait that goes on for some 15 seconds beyond
/// its first polls traps, so that a fault becomes an error and never a hung card. The clock starts
/// late because it also runs while a card is given to another process.
CORBEL_DEVICE void await_phase(unsigned barrier, unsigned parity) {
  constexpr unsigned untimed_polls = 1U << 12;
  constexpr unsigned most_ticks = 4;  // of 2³² ns
  asm volatile(
      "{\n .reg .pred p;\n .reg .u32 polls, start, now;\n"
      "mov.u32 polls, 0;\n mov.u32 start, 0;\n"
      "POLL:\n"
      "mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;\n"
      "@p bra DONE;\n"
      "add.u32 polls, polls, 1;\n"
      "setp.lt.u32 p, polls, %2;\n"
      "@p bra POLL;\n"
      "mov.u32 now, %%globaltimer_hi;\n"
      "setp.eq.u32 p, polls, %2;\n"
      "selp.u32 start, now, start, p;\n"
      "sub.u32 now, now, start;\n"
      "setp.lt.u32 p, now, %3;\n"
      "@p bra POLL;\n"
      "trap;\n"
      "DONE:\n}" ::"r"(barrier),
      "r"(parity), "n"(untimed_polls), "n"(most_ticks)
      : "memory");
}

/// Starts to copy the box whose first element is `x` of line `y` of matrix `z`. It goes to this
/// block alone, or to the first `blocks` of the cluster, and each one's barrier counts its bytes.
CORBEL_DEVICE void load_box(const TensorMap& map, unsigned to, unsigned barrier, int x, int y,
                            int z, int blocks) {
  if (blocks == 1) {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%3, %4, %5}], [%2];" ::"r"(to),
        "l"(&map), "r"(barrier), "r"(x), "r"(y), "r"(z)
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".multicast::cluster [%0], [%1, {%3, %4, %5}], [%2], %6;" ::"r"(to),
        "l"(&map), "r"(barrier), "r"(x), "r"(y), "r"(z),
        "h"(static_cast<unsigned short>((1U << blocks) - 1))
        : "memory");
  }
}

}  // namespace corbel::products::gpu
