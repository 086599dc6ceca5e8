// The GPU executor of a build without a CUDA toolkit: it finds no GPU.
#include "numeric/cuda/executor.hpp"

#include <corbel/error.hpp>

#include <cstring>

#include "numeric/cuda/factor_device.hpp"

namespace corbel::cuda {
namespace {

constexpr const char* no_toolkit =
    "this build of Corbel has no GPU support; install the CUDA toolkit, version 12 or later, and "
    "build again with -DCORBEL_CUDA=ON";

}  // namespace

GpuSearch find_gpu() { return {.gpu = std::nullopt, .reason = no_toolkit}; }

Offset usable_bytes(const ExecutorSettings& /*settings*/) { return 0; }

bool gpu_is_started() { return false; }

bool is_device_memory(const void* /*pointer*/) { return false; }

bool is_capturing(CUstream_st* /*stream*/) { return false; }

void copy_bytes(void* to, const void* from, std::size_t bytes, CUstream_st* /*stream*/) {
  if (bytes > 0) std::memmove(to, from, bytes);
}

template <class T>
std::unique_ptr<Executor<T>> make_executor(std::shared_ptr<const Pattern> /*pattern*/,
                                           std::shared_ptr<const ValueMap> /*map*/,
                                           const ExecutorSettings& /*settings*/) {
  throw DeviceError(no_toolkit);
}

template <class T>
std::unique_ptr<FactorDevice<T>> make_factor_device(const ExecutorSettings& /*settings*/) {
  throw DeviceError(no_toolkit);
}

#define CORBEL_INSTANTIATE(T)                                                               \
  template std::unique_ptr<FactorDevice<T>> make_factor_device<T>(const ExecutorSettings&); \
  template std::unique_ptr<Executor<T>> make_executor(                                      \
      std::shared_ptr<const Pattern>, std::shared_ptr<const ValueMap>, const ExecutorSettings&);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
