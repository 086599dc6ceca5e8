// Matrices in device memory, and error checks, for the benchmarks against cuSOLVER.
#pragma once

#include <corbel/error.hpp>

#include <cmath>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <curand.h>
#include <cusolverDn.h>

namespace corbel::bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw DeviceError(cudaGetErrorString(status));
}
/// For cuBLAS, cuRAND and cuSOLVER, whose success is 0.
inline void check(int status) {
  if (status != 0) throw DeviceError("a CUDA library failed with status " + std::to_string(status));
}

using Vector = std::vector<double>;

inline double norm(const Vector& x) {
  return std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
}
inline double distance(Vector x, const Vector& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] -= y[i];
  return norm(x);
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
    check(cudaMalloc(&data_, (count + 1) * sizeof(double)));  // cuRAND writes pairs
  }
  OnCard(const OnCard&) = delete;
  OnCard& operator=(const OnCard&) = delete;
  ~OnCard() { cudaFree(data_); }

  [[nodiscard]] double* data() const { return data_; }
  void copy_from(const double* anywhere) const {
    check(cudaMemcpy(data_, anywhere, count_ * sizeof(double), cudaMemcpyDefault));
    check(cudaDeviceSynchronize());
  }
  [[nodiscard]] Vector download() const {
    Vector host(count_);
    check(cudaMemcpy(host.data(), data_, count_ * sizeof(double), cudaMemcpyDeviceToHost));
    return host;
  }

 private:
  double* data_ = nullptr;
  std::size_t count_;
};

/// Makes and multiplies square matrices on the card, which at these sizes would take a host longer
/// than all that is timed.
class Libraries {
 public:
  Libraries() {
    cublasHandle_t blas = nullptr;
    check(cublasCreate(&blas));
    blas_.reset(blas, cublasDestroy);
    cusolverDnHandle_t solver = nullptr;
    check(cusolverDnCreate(&solver));
    solver_.reset(solver, cusolverDnDestroy);
    curandGenerator_t random = nullptr;
    check(curandCreateGenerator(&random, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    random_.reset(random, curandDestroyGenerator);
  }

  [[nodiscard]] cusolverDnHandle_t solver() const { return solver_.get(); }

  /// A = G or G + Gᵀ, for a G of standard normal entries. `scratch` is as large as A.
  void make_random(int n, bool symmetric, const OnCard& a, const OnCard& scratch) const {
    const std::size_t pairs = (std::size_t{1} * n * n + 1) / 2;
    check(curandGenerateNormalDouble(random_.get(), scratch.data(), 2 * pairs, 0, 1));
    const double mirror = symmetric ? 1 : 0;
    check(cublasDgeam(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_T, n, n, &one, scratch.data(), n, &mirror,
                      scratch.data(), n, a.data(), n));
    check(cudaDeviceSynchronize());
  }

  [[nodiscard]] Vector times(const OnCard& a, cublasOperation_t operation, const Vector& x) const {
    const auto n = static_cast<int>(x.size());
    const OnCard given(n);
    const OnCard product(n);
    given.copy_from(x.data());
    check(cublasDgemv(blas_.get(), operation, n, n, &one, a.data(), n, given.data(), 1, &zero,
                      product.data(), 1));
    return product.download();
  }

 private:
  static constexpr double zero = 0;
  static constexpr double one = 1;

  std::shared_ptr<cublasContext> blas_;
  std::shared_ptr<cusolverDnContext> solver_;
  std::shared_ptr<curandGenerator_st> random_;
};

}  // namespace corbel::bench
