// Scalar arithmetic without the standard library's slow paths.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/types.hpp"

namespace corbel::cpu {

/// a b. Unlike the operator it does not rescue infinite parts, so loops over it vectorize.
template <class T>
[[gnu::always_inline]] inline T times(T a, T b) {
  if constexpr (is_complex<T>) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  } else {
    return a * b;
  }
}

template <class T>
bool is_finite(T x) {
  return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
}

/// The size of the larger part, by which pivots are compared. Infinite for NaN.
template <class T>
RealOf<T> magnitude(T x) {
  if (!is_finite(x)) return std::numeric_limits<RealOf<T>>::infinity();
  return std::max(std::abs(std::real(x)), std::abs(std::imag(x)));
}

/// |x|.
template <class T>
RealOf<T> modulus(T x) {
  if constexpr (is_complex<T>) {
    const RealOf<T> square = x.real() * x.real() + x.imag() * x.imag();
    if (std::isnormal(square)) return std::sqrt(square);
  }
  return std::abs(x);
}

inline constexpr int exponent_bias = 1023;
inline constexpr int mantissa_bits = 52;

/// The exponent of zero: below every other, even after scalings are added.
inline constexpr int no_exponent = -(1 << 28);

/// The e with 2^e <= magnitude(x) < 2^(e + 1). For NaN and Inf, one more than any finite number's.
template <class T>
int exponent_of(T x) {
  const double size = magnitude(x);
  const auto field = static_cast<int>(std::bit_cast<std::uint64_t>(size) >> mantissa_bits);
  if (field != 0) return field - exponent_bias;
  return size == 0 ? no_exponent : std::ilogb(size);
}

/// x 2^exponent, for a type no narrower than double.
template <class T>
T scaled(T x, int exponent) {
  if (std::abs(exponent) < exponent_bias) {
    const auto field = static_cast<std::uint64_t>(exponent) + exponent_bias;
    return x * RealOf<T>(std::bit_cast<double>(field << mantissa_bits));
  }
  if constexpr (is_complex<T>) {
    return {std::ldexp(x.real(), exponent), std::ldexp(x.imag(), exponent)};
  } else {
    return std::ldexp(x, exponent);
  }
}

}  // namespace corbel::cpu
