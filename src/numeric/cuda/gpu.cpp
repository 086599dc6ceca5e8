// Finding the GPU, or the reason why there is none.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include <fmt/core.h>

#include "numeric/cuda/context.hpp"
#include "numeric/cuda/driver.hpp"
#include "numeric/cuda/executor.hpp"

namespace corbel::cuda {
namespace {

constexpr int oldest_capability = 75;

/// 0 if the driver does not know it.
int attribute(cudaDeviceAttr name, int device) {
  int value = 0;
  if (cudaDeviceGetAttribute(&value, name, device) != cudaSuccess) cudaGetLastError();
  return value;
}

std::string why_no_device(cudaError_t status) {
  int version = 0;
  cudaDriverGetVersion(&version);
  cudaGetLastError();
  if (version == 0 || status == cudaErrorStubLibrary) {
    return "no NVIDIA driver was found; if the machine has an NVIDIA GPU, install its driver, or "
           "give this container access to it";
  }
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format(
        "the NVIDIA driver supports CUDA {}.{} and this build needs {}; update the driver, or "
        "build Corbel with an older toolkit",
        version / 1000, version % 1000 / 10, CUDART_VERSION / 1000);
  }
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
      visible != nullptr && (status == cudaErrorNoDevice || status == cudaErrorInvalidDevice)) {
    return fmt::format("CUDA_VISIBLE_DEVICES=\"{}\" leaves no GPU visible; correct it or unset it",
                       visible);
  }
  if (status == cudaErrorNoDevice) {
    return "the NVIDIA driver sees no GPU; check that nvidia-smi lists one";
  }
  return fmt::format("the NVIDIA driver did not start ({}); check that nvidia-smi works",
                     cudaGetErrorString(status));
}

Gpu describe(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "reading the card's properties");
  const int capability = properties.major * 10 + properties.minor;
  const double lanes = properties.multiProcessorCount * (capability <= 80 ? 64.0 : 128.0);
  const double single = 2 * lanes * 1e3 * attribute(cudaDevAttrClockRate, device);
  const int ratio = std::max(1, attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, device));
  // Only these two generations have tensor cores that are faster in double than plain arithmetic.
  const double tensor_gain = capability == 80 || capability == 90 ? 2 : 1;
  const double transfers = 2e3 * attribute(cudaDevAttrMemoryClockRate, device);
  return {.name = properties.name,
          .total_bytes = static_cast<Offset>(properties.totalGlobalMem),
          .double_flops = single / ratio * tensor_gain,
          .single_flops = single,
          .bandwidth = transfers * attribute(cudaDevAttrGlobalMemoryBusWidth, device) / 8};
}

/// Reading the clocks takes longer than a small solve.
Gpu describe_once(int device) {
  static std::mutex mutex;
  static std::map<int, Gpu> known;
  const std::lock_guard lock(mutex);
  const auto found = known.find(device);
  return found != known.end() ? found->second
                              : known.emplace(device, describe(device)).first->second;
}

}  // namespace

GpuSearch find_gpu() {
  int count = 0;
  int device = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) status = count > 0 ? cudaGetDevice(&device) : cudaErrorNoDevice;
  if (status != cudaSuccess) return {std::nullopt, why_no_device(status)};

  const int capability = attribute(cudaDevAttrComputeCapabilityMajor, device) * 10 +
                         attribute(cudaDevAttrComputeCapabilityMinor, device);
  if (capability < oldest_capability) {
    return {std::nullopt,
            fmt::format("the {} is sm_{}, and Corbel needs a card of sm_{} (Turing) or later",
                        describe(device).name, capability, oldest_capability)};
  }
  if (!has_kernels_for(capability)) {
    return {std::nullopt, fmt::format("this build has no code for the {}; build Corbel again with "
                                      "-DCMAKE_CUDA_ARCHITECTURES={}",
                                      describe(device).name, capability)};
  }
  return {describe_once(device), {}};
}

bool is_capturing(CUstream_st* stream) {
  if (stream == nullptr) return false;  // the default stream cannot be captured
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &status), "asking about the stream");
  return status != cudaStreamCaptureStatusNone;
}

void copy_bytes(void* to, const void* from, std::size_t bytes, CUstream_st* stream) {
  if (bytes == 0) return;
  if (stream == nullptr && !gpu_is_started() && !is_device_memory(to) && !is_device_memory(from)) {
    std::memmove(to, from, bytes);
    return;
  }
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying an array");
  check(cudaStreamSynchronize(stream), "copying an array");
}

}  // namespace corbel::cuda
