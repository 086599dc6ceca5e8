// A caller's array in device memory.
#pragma once

#include <corbel/matrix.hpp>

#include <span>
#include <vector>

#include <cuda_runtime.h>
#include <gtest/gtest.h>

namespace corbel::test {

template <class T>
class DeviceArray {
 public:
  /// The copy is only ordered on the stream, which is all that the solver may rely on.
  explicit DeviceArray(const std::vector<T>& host, cudaStream_t stream = nullptr)
      : size_(host.size()), stream_(stream) {
    EXPECT_EQ(cudaMalloc(&data_, size_ * sizeof(T)), cudaSuccess);
    EXPECT_EQ(
        cudaMemcpyAsync(data_, host.data(), size_ * sizeof(T), cudaMemcpyHostToDevice, stream),
        cudaSuccess);
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  [[nodiscard]] std::span<T> span() const { return {static_cast<T*>(data_), size_}; }
  [[nodiscard]] DenseView<T> view(std::int64_t rows) const {
    return {span().data(), rows, std::ssize(span()) / rows};
  }

  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> host(size_);
    EXPECT_EQ(
        cudaMemcpyAsync(host.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost, stream_),
        cudaSuccess);
    EXPECT_EQ(cudaStreamSynchronize(stream_), cudaSuccess);
    return host;
  }

 private:
  void* data_ = nullptr;
  std::size_t size_;
  cudaStream_t stream_;
};

}  // namespace corbel::test
