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

/// Remembers a wrong answer, so that a run prints all its rows before it fails.
class Verdict {
 public:
  /// Returns the relative error that it is given.
  double weigh(double error) {
    constexpr double most_error = 1e-10;
    is_right_ = is_right_ && error <= most_error;
    return error;
  }
  void require_right() const {
    if (!is_right_) throw AccuracyError("an error in the table is too large, or is NaN and blank");
  }

 private:
  bool is_right_ = true;
};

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
