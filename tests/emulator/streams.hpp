// Work on a stream runs at once, unless the stream is being captured into a graph.
#pragma once

#include <functional>

#include <cuda_runtime.h>

namespace corbel::emulator {

/// Keeps a failure for cudaGetLastError, and returns it.
cudaError_t error(cudaError_t status);
void count_wait();

bool is_captured(cudaStream_t stream);
/// Adds work to the stream's capture.
cudaError_t record(cudaStream_t stream, std::function<void()> work);
/// Spoils the stream's capture, and returns the error.
cudaError_t refuse(cudaStream_t stream);
/// For calls that may wait for the whole device: spoils each capture whose mode forbids them.
cudaError_t refuse_during_any_capture();

template <class Work>
cudaError_t enqueue(cudaStream_t stream, const Work& work) {
  if (is_captured(stream)) return record(stream, work);
  work();
  return cudaSuccess;
}

}  // namespace corbel::emulator
