// Over the CUDA runtime, which may find no driver.
#include <cstring>
#include <stdexcept>
#include <string>

#include <cuda_runtime.h>

#include "device.hpp"

namespace corbel::cudss {
namespace {

/// A failed question must not be what a later cudaGetLastError finds.
bool is_answered(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

void complete(cudaError_t status, CUstream_st* stream) {
  if (status == cudaSuccess) status = cudaStreamSynchronize(stream);
  if (!is_answered(status)) {
    throw std::runtime_error(std::string("an array on the device could not be reached: ") +
                             cudaGetErrorString(status));
  }
}

cudaMemoryType memory_type(const void* pointer) {
  cudaPointerAttributes attributes{};
  const bool is_known = pointer != nullptr && has_gpu() &&
                        is_answered(cudaPointerGetAttributes(&attributes, pointer));
  return is_known ? attributes.type : cudaMemoryTypeUnregistered;
}

}  // namespace

bool has_gpu() {
  static const bool found = [] {
    int count = 0;
    return is_answered(cudaGetDeviceCount(&count)) && count > 0;
  }();
  return found;
}

int current_gpu() {
  int device = 0;
  return has_gpu() && is_answered(cudaGetDevice(&device)) ? device : 0;
}

bool is_on_device(const void* pointer) {
  const cudaMemoryType type = memory_type(pointer);
  return type != cudaMemoryTypeUnregistered && type != cudaMemoryTypeHost;
}

std::shared_ptr<void> allocate_on_device(std::size_t bytes) {
  void* memory = nullptr;
  if (!is_answered(cudaMalloc(&memory, bytes))) {
    throw std::runtime_error("the GPU has no room for " + std::to_string(bytes) + " bytes");
  }
  return {memory, cudaFree};
}

CUstream_st* usable_stream(CUstream_st* stream) {
  return stream != nullptr && has_gpu() ? stream : nullptr;
}

bool is_capturing(CUstream_st* stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  return stream != nullptr && is_answered(cudaStreamIsCapturing(stream, &status)) &&
         status != cudaStreamCaptureStatusNone;
}

void wait_if_pinned(const void* array, CUstream_st* stream) {
  // The solver refuses host arrays in a capture, which a wait would spoil.
  if (memory_type(array) != cudaMemoryTypeHost || is_capturing(stream)) return;
  complete(cudaSuccess, stream);
}

void copy_bytes(void* to, const void* from, std::size_t bytes, CUstream_st* stream) {
  if (bytes == 0) return;
  if (is_on_device(to) || is_on_device(from)) {
    complete(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), stream);
  } else {
    wait_if_pinned(to, stream);
    wait_if_pinned(from, stream);
    std::memmove(to, from, bytes);
  }
}

void fill_bytes(void* to, int byte, std::size_t bytes, CUstream_st* stream) {
  if (bytes == 0) return;
  if (is_on_device(to)) {
    complete(cudaMemsetAsync(to, byte, bytes, stream), stream);
  } else {
    wait_if_pinned(to, stream);
    std::memset(to, byte, bytes);
  }
}

}  // namespace corbel::cudss
