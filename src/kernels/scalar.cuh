// Real and complex arithmetic in kernels, under one set of names.
#pragma once

#include <cmath>
#include <complex>
#include <type_traits>

#include <cuda_runtime.h>

#define CORBEL_DEVICE __device__ __forceinline__
#define CORBEL_ANYWHERE __host__ __device__ __forceinline__

namespace corbel::cuda {

/// Laid out as std::complex<R>, and aligned so that it moves in one access.
template <class R>
struct alignas(2 * sizeof(R)) Complex {
  R re;
  R im;

  Complex() = default;
  CORBEL_ANYWHERE constexpr Complex(R real, R imaginary = 0) : re(real), im(imaginary) {}
  template <class Other>
  CORBEL_ANYWHERE explicit constexpr Complex(Complex<Other> z)
      : re(static_cast<R>(z.re)), im(static_cast<R>(z.im)) {}

  CORBEL_ANYWHERE friend Complex operator-(Complex a) { return {-a.re, -a.im}; }
  CORBEL_ANYWHERE friend Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  CORBEL_ANYWHERE friend Complex operator-(Complex a, Complex b) {
    return {a.re - b.re, a.im - b.im};
  }
  CORBEL_ANYWHERE friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  CORBEL_ANYWHERE friend Complex operator*(Complex a, R b) { return {a.re * b, a.im * b}; }
  CORBEL_ANYWHERE Complex& operator+=(Complex b) { return *this = *this + b; }
  CORBEL_ANYWHERE Complex& operator-=(Complex b) { return *this = *this - b; }
};

template <class T>
struct DeviceScalar {
  using Type = T;
  using Real = T;
};
template <class R>
struct DeviceScalar<std::complex<R>> {
  using Type = Complex<R>;
  using Real = R;
};
template <class R>
struct DeviceScalar<Complex<R>> : DeviceScalar<std::complex<R>> {};

/// The type that kernels use for the host's scalar T.
template <class T>
using OnDevice = typename DeviceScalar<T>::Type;
template <class T>
using Real = typename DeviceScalar<T>::Real;
template <class T>
inline constexpr bool has_imaginary_part = !std::is_same_v<T, Real<T>>;

template <class T>
OnDevice<T>* on_device(T* pointer) {
  return reinterpret_cast<OnDevice<T>*>(pointer);
}
template <class T>
const OnDevice<T>* on_device(const T* pointer) {
  return reinterpret_cast<const OnDevice<T>*>(pointer);
}

template <class T>
CORBEL_DEVICE Real<T> real_part(T x) {
  if constexpr (has_imaginary_part<T>) {
    return x.re;
  } else {
    return x;
  }
}

template <class T>
CORBEL_DEVICE T conjugate_if(bool condition, T x) {
  if constexpr (has_imaginary_part<T>) x.im = condition ? -x.im : x.im;
  return x;
}

/// |x|, without overflow on the way.
template <class T>
CORBEL_DEVICE Real<T> modulus(T x) {
  if constexpr (has_imaginary_part<T>) {
    return std::hypot(x.re, x.im);
  } else {
    return std::fabs(x);
  }
}

/// |re| + |im|: within √2 of |x|, and cheap enough for choosing pivots.
template <class T>
CORBEL_DEVICE Real<T> magnitude(T x) {
  if constexpr (has_imaginary_part<T>) {
    return std::fabs(x.re) + std::fabs(x.im);
  } else {
    return std::fabs(x);
  }
}

/// sum + a b, fused.
template <class T>
CORBEL_DEVICE T multiply_add(T a, T b, T sum) {
  if constexpr (has_imaginary_part<T>) {
    return {std::fma(-a.im, b.im, std::fma(a.re, b.re, sum.re)),
            std::fma(a.im, b.re, std::fma(a.re, b.im, sum.im))};
  } else {
    return std::fma(a, b, sum);
  }
}

/// 1 / x, for x whose square neither overflows nor underflows, as in a scaled matrix.
template <class T>
CORBEL_DEVICE T reciprocal(T x) {
  if constexpr (has_imaginary_part<T>) {
    return conjugate_if(true, x) * (Real<T>(1) / (x.re * x.re + x.im * x.im));
  } else {
    return T(1) / x;
  }
}

}  // namespace corbel::cuda
