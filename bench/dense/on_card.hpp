// Device memory and error checks for the benchmarks against cuSOLVER.
#pragma once

#include <corbel/error.hpp>

#include <string>
#include <vector>

#include <cuda_runtime.h>
#include <cusolverDn.h>

namespace corbel::bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw DeviceError(cudaGetErrorString(status));
}
inline void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) {
    throw DeviceError("cuSOLVER failed with status " + std::to_string(status));
  }
}

class OnCard {
 public:
  explicit OnCard(std::size_t count) : count_(count) {
    check(cudaMalloc(&data_, count * sizeof(double)));
  }
  OnCard(const OnCard&) = delete;
  OnCard& operator=(const OnCard&) = delete;
  ~OnCard() { cudaFree(data_); }

  [[nodiscard]] double* data() const { return data_; }
  void upload(const std::vector<double>& host) const {
    check(cudaMemcpy(data_, host.data(), count_ * sizeof(double), cudaMemcpyHostToDevice));
    check(cudaDeviceSynchronize());
  }
  [[nodiscard]] std::vector<double> download() const {
    std::vector<double> host(count_);
    check(cudaMemcpy(host.data(), data_, count_ * sizeof(double), cudaMemcpyDeviceToHost));
    return host;
  }

 private:
  double* data_ = nullptr;
  std::size_t count_;
};

}  // namespace corbel::bench
