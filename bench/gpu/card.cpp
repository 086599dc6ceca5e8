#include "gpu/card.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <new>
#include <thread>

#include <cublas_v2.h>
#include <cuda_runtime.h>

#include "timing.hpp"

namespace corbel::bench {
namespace {

/// Large enough for cuBLAS to reach its best rate, and for a copy to miss the cache.
constexpr int dgemm_order = 8192;
constexpr std::chrono::microseconds sampling_pause{100};

void check(cudaError_t status) {
  if (status != cudaSuccess) throw DeviceError(cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw DeviceError(cublasGetStatusString(status));
}

void* allocate(std::size_t bytes) {
  if (!has_gpu()) return ::operator new(bytes);
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return memory;
}

void release(void* memory) {
  if (has_gpu()) {
    cudaFree(memory);
  } else {
    ::operator delete(memory);
  }
}

void copy(void* to, const void* from, std::size_t bytes) {
  if (has_gpu()) {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
  } else {
    std::memcpy(to, from, bytes);
  }
  synchronize();
}

/// Zero if the driver does not say.
std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  if (has_gpu()) cudaMemGetInfo(&free, &total);
  return free;
}

}  // namespace

bool has_gpu() {
  static const bool found = [] {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
  }();
  return found;
}

void synchronize() {
  if (has_gpu()) check(cudaDeviceSynchronize());
}

bool card_is_usable() {
  cudaGetLastError();  // Forgets a failure that is not lasting, such as a lack of memory.
  return !has_gpu() || cudaDeviceSynchronize() == cudaSuccess;
}

DeviceArray::DeviceArray(std::size_t bytes) : bytes_(bytes), data_(allocate(bytes), release) {}

DeviceArray::DeviceArray(std::span<const std::byte> host) : DeviceArray(host.size()) {
  copy(data(), host.data(), bytes_);
}

void DeviceArray::fill(int byte) {
  if (has_gpu()) {
    check(cudaMemset(data(), byte, bytes_));
  } else {
    std::memset(data(), byte, bytes_);
  }
  synchronize();
}

void DeviceArray::download(std::span<std::byte> host) const {
  copy(host.data(), data(), host.size());
}

MemoryWatch::MemoryWatch() : free_at_start_(free_bytes()), least_free_(free_at_start_) {}

void MemoryWatch::sample() { least_free_ = std::min(least_free_, free_bytes()); }

void MemoryWatch::sample_during(const std::function<void()>& work) {
  const std::jthread sampler([this](const std::stop_token& stop) {
    do {
      sample();
      std::this_thread::sleep_for(sampling_pause);
    } while (!stop.stop_requested());
  });
  work();
}

double MemoryWatch::peak_bytes() const {
  return has_gpu() ? static_cast<double>(free_at_start_ - least_free_) : NAN;
}

Card measure_card() {
  if (!has_gpu()) return {"no GPU", NAN, NAN};
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));

  constexpr int n = dgemm_order;
  constexpr std::size_t bytes = sizeof(double) * n * n;
  DeviceArray a(bytes);
  DeviceArray c(bytes);
  a.fill(0x3f);  // Each entry is about 5e-4: zeros would draw less power, and run faster.

  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  const std::unique_ptr<cublasContext, decltype(&cublasDestroy)> owner(handle, cublasDestroy);
  const auto multiply = [&] {
    const double one = 1;
    const double zero = 0;
    const auto* operand = static_cast<const double*>(a.data());
    check(cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &one, operand, n, operand, n,
                      &zero, static_cast<double*>(c.data()), n));
    synchronize();
  };
  multiply();
  const double dgemm_seconds = median_seconds({}, multiply);
  const double copy_seconds = median_seconds({}, [&] { copy(c.data(), a.data(), bytes); });
  return {properties.name, 2.0 * n * n * n / dgemm_seconds, 2.0 * bytes / copy_seconds};
}

}  // namespace corbel::bench
