#include "numeric/cpu/blas.hpp"

#include <mutex>

#include <omp.h>

template <class T>
using Gemm = void(const char*, const char*, const int*, const int*, const int*, const T*, const T*,
                  const int*, const T*, const int*, const T*, T*, const int*, std::size_t,
                  std::size_t);

extern "C" {
Gemm<float> sgemm_;
Gemm<double> dgemm_;
Gemm<std::complex<float>> cgemm_;
Gemm<std::complex<double>> zgemm_;

// Null unless the BLAS that the system has selected is OpenBLAS.
[[gnu::weak]] int openblas_get_parallel();
[[gnu::weak]] int openblas_get_num_threads();
[[gnu::weak]] void openblas_set_num_threads(int);
}

namespace corbel::cpu {
namespace {

Gemm<float>* gemm_for(float /*type*/) { return sgemm_; }
Gemm<double>* gemm_for(double /*type*/) { return dgemm_; }
Gemm<std::complex<float>>* gemm_for(std::complex<float> /*type*/) { return cgemm_; }
Gemm<std::complex<double>>* gemm_for(std::complex<double> /*type*/) { return zgemm_; }

/// OpenBLAS's pthread build ignores OpenMP, and has one thread count for the whole process. The
/// first user sets it and the last restores it.
class ProcessThreadCount {
 public:
  void hold() {
    if (!applies()) return;
    const std::lock_guard lock(mutex_);
    if (users_++ > 0) return;
    found_ = openblas_get_num_threads();
    openblas_set_num_threads(1);
  }

  void release() {
    if (!applies()) return;
    const std::lock_guard lock(mutex_);
    if (--users_ == 0) openblas_set_num_threads(found_);
  }

 private:
  static bool applies() {
    constexpr int pthread_build = 1;
    return openblas_get_parallel != nullptr && openblas_get_parallel() == pthread_build;
  }

  std::mutex mutex_;
  int users_ = 0;
  int found_ = 1;
};

ProcessThreadCount process_thread_count;

}  // namespace

template <class T>
void blas_subtract_product(ProductSize size, Block<T> a, Block<T> b, bool transposed, Block<T> c) {
  const T minus_one = -1;
  const T one = 1;
  gemm_for(one)("N", transposed ? "T" : "N", &size.rows, &size.columns, &size.depth, &minus_one,
                a.data, &a.stride, b.data, &b.stride, &one, c.data, &c.stride, 1, 1);
}

// A BLAS built on OpenMP follows this setting, which belongs to the calling thread alone.
SerialBlas::SerialBlas() : openmp_threads_(omp_get_max_threads()) {
  process_thread_count.hold();
  omp_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  omp_set_num_threads(openmp_threads_);
  process_thread_count.release();
}

#define INSTANTIATE(T) \
  template void blas_subtract_product(ProductSize, Block<T>, Block<T>, bool, Block<T>);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
