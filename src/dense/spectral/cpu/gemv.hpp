// Matrix-vector products by BLAS.
#pragma once

#include <algorithm>
#include <complex>
#include <type_traits>
#include <vector>

#include "dense/matrix.hpp"

template <class T>
using Gemv = void(const char*, const int*, const int*, const T*, const T*, const int*, const T*,
                  const int*, const T*, T*, const int*, std::size_t);

extern "C" {
Gemv<float> sgemv_;
Gemv<double> dgemv_;
Gemv<std::complex<float>> cgemv_;
Gemv<std::complex<double>> zgemv_;
}

namespace corbel::cyclic::spectral {

inline Gemv<float>* gemv_for(float /*type*/) { return sgemv_; }
inline Gemv<double>* gemv_for(double /*type*/) { return dgemv_; }
inline Gemv<std::complex<float>>* gemv_for(std::complex<float> /*type*/) { return cgemv_; }
inline Gemv<std::complex<double>>* gemv_for(std::complex<double> /*type*/) { return zgemv_; }

/// y += alpha op(A) x, where op is none or the adjoint.
template <class T>
void add_product(Operation operation, std::type_identity_t<T> alpha, const Block& a, const T* x,
                 T* y) {
  if (a.empty()) return;
  const bool is_plain = operation == Operation::none;
  if (is_complex<T> && is_plain) {
    // OpenBLAS 0.3.21 reads one number beyond x here, which may lie in a page that is not mapped.
    thread_local std::vector<T> padded;
    padded.resize(a.columns + 1);
    std::copy_n(x, a.columns, padded.data());
    x = padded.data();
  }
  const int stride = static_cast<int>(a.stride);
  const int unit = 1;
  const T one = 1;
  gemv_for(one)(is_plain ? "N" : "C", &a.rows, &a.columns, &alpha, a.as<T>(), &stride, x, &unit,
                &one, y, &unit, 1);
}

}  // namespace corbel::cyclic::spectral
