// The algebra of 1 x 1 and 2 x 2 pivots. A symmetric pivot E is split as N E Nᴴ = S, with S a
// diagonal of signs (and Nᵀ for Nᴴ where the matrix is complex symmetric, so that S = I).
#pragma once

#include "kernels/warp.cuh"
#include "numeric/cuda/factor/arguments.cuh"

namespace corbel::cuda {

/// 1 / x to an ulp, in half the dependent steps of a division. For normal, finite x.
template <class T>
CORBEL_DEVICE T quick_reciprocal(T x) {
  if constexpr (has_imaginary_part<T>) {
    return conjugate_if(true, x) * quick_reciprocal(x.re * x.re + x.im * x.im);
#ifdef __CUDA_ARCH__
  } else if constexpr (std::is_same_v<T, double>) {
    double guess = 0;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
    const double error = fma(-x, guess, 1.0);
    return fma(guess, fma(error, error, error), guess);
#endif
  } else {
    return reciprocal(x);
  }
}

/// E = [a b̄; b c], where the bar is a conjugate only if `hermitian`.
template <class T>
struct PivotPair {
  T a;
  T b;
  T c;
  bool hermitian;

  [[nodiscard]] CORBEL_DEVICE T b_bar() const { return conjugate_if(hermitian, b); }
  [[nodiscard]] CORBEL_DEVICE T determinant() const { return a * c - b_bar() * b; }

  /// (x, y) <- (x, y) E⁻¹, given 1 / det E.
  CORBEL_DEVICE void divide(T& x, T& y, T inverse_determinant) const {
    const T first = (x * c - y * b) * inverse_determinant;
    y = (y * a - x * b_bar()) * inverse_determinant;
    x = first;
  }
};

/// One row of N, and what the row's pivot contributes to the determinant and the inertia.
template <class T>
struct PivotRow {
  T own;    ///< on N's diagonal
  T other;  ///< in the partner's column
  T pivot;
  bool negative;
};

template <class T>
CORBEL_DEVICE T square_root(T z) {
  if constexpr (has_imaginary_part<T>) {
    const Real<T> larger = std::sqrt((modulus(z) + std::fabs(z.re)) / 2);
    const Real<T> smaller = z.im / (2 * larger);
    return z.re >= 0 ? T(larger, smaller) : T(smaller, larger);
  } else {
    return std::sqrt(z);
  }
}

/// The row (own, other) of a congruence that leaves `pivot` on the diagonal, scaled to leave a
/// sign.
template <class T>
CORBEL_DEVICE PivotRow<T> normalize_row(T own, T other, T pivot, bool hermitian) {
  const bool has_sign = hermitian || !has_imaginary_part<T>;
  if (has_sign) pivot = real_part(pivot);
  const bool negative = has_sign && real_part(pivot) < 0;
  const T scale = reciprocal(square_root(negative ? -pivot : pivot));
  return {own * scale, other * scale, pivot, negative};
}

/// Row 0 or 1 of N. The first row is the one of (1, 0), (0, 1) and (1, ±phase) with the largest
/// pivot, which is at least about ‖E‖; the second follows by elimination.
template <class T>
CORBEL_DEVICE PivotRow<T> split_pair(const PivotPair<T>& e, int row) {
  const T phase = e.hermitian ? e.b_bar() * (Real<T>(1) / modulus(e.b)) : T(1);
  const T cross = phase * e.b + phase * e.b;
  const T turn = magnitude(e.a + e.c + cross) >= magnitude(e.a + e.c - cross) ? phase : -phase;
  T x = T(1);
  T y = turn;
  if (max(magnitude(e.a), magnitude(e.c)) > 2 * magnitude(e.b)) {
    x = T(magnitude(e.a) >= magnitude(e.c) ? 1 : 0);
    y = T(1) - x;
  }
  const T u = e.a * x + e.b_bar() * conjugate_if(e.hermitian, y);
  const T w = e.b * x + e.c * conjugate_if(e.hermitian, y);
  const T first = x * u + y * w;
  if (row == 0) return normalize_row(x, y, first, e.hermitian);
  const T inverse = reciprocal(first);
  return normalize_row(u * inverse, -w * inverse, e.determinant() * inverse, e.hermitian);
}

template <class T>
CORBEL_DEVICE void exchange(T& a, T& b) {
  const T held = a;
  a = b;
  b = held;
}

/// Part t of exchanging rows and columns a < b of a symmetric matrix f. The parts are independent.
template <class Matrix>
CORBEL_DEVICE void exchange_in_lower_triangle(const Matrix& f, Index a, Index b, Index t,
                                              bool hermitian) {
  const Index u = t == a ? b : t == b ? a : t;
  auto& x = f(max(a, t), min(a, t));
  auto& y = f(max(b, u), min(b, u));
  const bool crosses_diagonal = hermitian && t > a && t <= b;
  const auto held = conjugate_if(crosses_diagonal, x);
  x = conjugate_if(crosses_diagonal, y);
  y = held;
}

/// Adds the pivots that a warp's lanes hold to the tally, and stores their signs in `word`.
template <class T>
CORBEL_DEVICE void tally_pivots(Tally* tally, unsigned* word, bool holds, T pivot, bool negative) {
  const unsigned signs = __ballot_sync(all_lanes, holds && negative);
  const unsigned smallest = max_over_warp(holds ? ~size_key(pivot) : 0U);
  if (lane_index() != 0) return;
  *word = signs;
  if (signs != 0) atomicAdd(&tally->negative, static_cast<unsigned>(__popc(signs)));
  if (smallest != 0) atomicMax(&tally->smallest_pivot, smallest);
}

/// Adds the largest entries of X that a warp's lanes have seen to the tally.
template <class T>
CORBEL_DEVICE void tally_growth(Tally* tally, int side, unsigned largest) {
  largest = max_over_warp(largest);
  if (lane_index() == 0 && largest > size_key(Real<T>(harmless_entry))) {
    atomicMax(&tally->largest_entry[side], largest);
  }
}

}  // namespace corbel::cuda
