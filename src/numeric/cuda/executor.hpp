// The GPU as an executor. This header needs no CUDA toolkit; a build without one finds no GPU.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "numeric/executor.hpp"

namespace corbel::cuda {

/// The calling thread's current GPU.
struct Gpu {
  std::string name;
  Offset total_bytes = 0;
  /// Nominal rates per second, for choosing a device.
  double double_flops = 0;
  double single_flops = 0;
  double bandwidth = 0;
};

struct GpuSearch {
  std::optional<Gpu> gpu;
  /// If there is none: why, and what would help.
  std::string reason;
};

/// Loads the driver, if there is one, but creates no context.
GpuSearch find_gpu();

/// Whether this process already has a context on the current GPU, so that using it costs no
/// start-up. Never loads the driver.
bool gpu_is_started();

/// Never loads the driver: a process that has not has no device memory.
bool is_device_memory(const void* pointer);

/// Whether work on the stream is being captured in a graph. Never loads the driver.
bool is_capturing(CUstream_st* stream);

/// Copies between any two of host and device memory, after the stream's earlier work, and waits.
void copy_bytes(void* to, const void* from, std::size_t bytes, CUstream_st* stream);

template <class T>
std::unique_ptr<Executor<T>> make_executor(std::shared_ptr<const Pattern> pattern,
                                           std::shared_ptr<const ValueMap> map,
                                           const ExecutorSettings& settings);

}  // namespace corbel::cuda
