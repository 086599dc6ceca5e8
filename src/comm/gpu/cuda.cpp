// The GPU, through the CUDA runtime.
#include <corbel/error.hpp>

#include <array>

#include <cuda_runtime.h>

#include "comm/gpu.hpp"

namespace corbel::comm::gpu {
namespace {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  const std::string message =
      std::string("GPU error (") + action + " for communication): " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) {
    throw MemoryError(message + "; free some of the card's memory, or use more GPUs");
  }
  throw DeviceError(message + "; check the card with nvidia-smi");
}

}  // namespace

int count() noexcept {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) == cudaSuccess) return devices;
  cudaGetLastError();
  return 0;
}

int current() {
  int device = 0;
  check(cudaGetDevice(&device), "finding the current GPU");
  return device;
}

void select(int device) { check(cudaSetDevice(device), "choosing a GPU"); }

std::string bus_id() {
  std::array<char, 32> text{};
  check(cudaDeviceGetPCIBusId(text.data(), text.size(), current()), "identifying the GPU");
  return text.data();
}

std::shared_ptr<void> allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating");
  return {memory, [](void* held) { cudaFree(held); }};
}

std::shared_ptr<void> allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  if (cudaMallocHost(&memory, bytes) == cudaSuccess) {
    return {memory, [](void* held) { cudaFreeHost(held); }};
  }
  cudaGetLastError();
  return nullptr;
}

std::shared_ptr<CUstream_st> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return {stream, [](cudaStream_t held) { cudaStreamDestroy(held); }};
}

void copy(void* to, const void* from, std::size_t bytes, CUstream_st* stream) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying");
}

void finish(CUstream_st* stream) { check(cudaStreamSynchronize(stream), "waiting for a stream"); }

bool is_finished(CUstream_st* stream) {
  const cudaError_t status = cudaStreamQuery(stream);
  if (status == cudaErrorNotReady) return false;
  check(status, "waiting for a stream");
  return true;
}

}  // namespace corbel::comm::gpu
