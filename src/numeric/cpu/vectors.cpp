#include "numeric/cpu/vectors.hpp"

#include <array>

#include "numeric/cpu/scalar.hpp"
#include "numeric/cpu/simd.hpp"

namespace corbel::cpu {
namespace {

/// Columns read in one pass: enough streams to fill the memory pipeline, and few enough for the
/// registers.
constexpr int columns_per_pass = 4;

template <int Columns, class T>
CORBEL_KERNEL inline void subtract_column_group(Index rows, Block<T> a, const T* x, Offset step,
                                                T* __restrict y) {
  std::array<T, Columns> factors;
  for (int j = 0; j < Columns; ++j) factors[j] = x[j * step];
  for (Index i = 0; i < rows; ++i) {
    T sum = y[i];
    for (int j = 0; j < Columns; ++j) sum -= times(a(i, j), factors[j]);
    y[i] = sum;
  }
}

template <class T>
CORBEL_KERNEL inline T dot(Index rows, const T* a, const T* x) {
  RealOf<T> real = 0;
  RealOf<T> imaginary = 0;
#pragma omp simd reduction(+ : real, imaginary)
  for (Index i = 0; i < rows; ++i) {
    if constexpr (is_complex<T>) {
      real += a[i].real() * x[i].real() - a[i].imag() * x[i].imag();
      imaginary += a[i].real() * x[i].imag() + a[i].imag() * x[i].real();
    } else {
      real += a[i] * x[i];
    }
  }
  if constexpr (is_complex<T>) {
    return {real, imaginary};
  } else {
    return real;
  }
}

template <class T>
CORBEL_KERNEL inline void subtract_four_dots(Index rows, Block<T> a, const T* x, T* y) {
  T first = 0;
  T second = 0;
  T third = 0;
  T fourth = 0;
#pragma omp simd reduction(+ : first, second, third, fourth)
  for (Index i = 0; i < rows; ++i) {
    first += a(i, 0) * x[i];
    second += a(i, 1) * x[i];
    third += a(i, 2) * x[i];
    fourth += a(i, 3) * x[i];
  }
  y[0] -= first;
  y[1] -= second;
  y[2] -= third;
  y[3] -= fourth;
}

}  // namespace

// Without its sign, a floating-point number's bits sort as its size does, with NaN above Inf.
template <class T>
RealOf<T> largest(const T* x, Index count) {
  using Real = RealOf<T>;
  using Bits = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
  const auto* parts = reinterpret_cast<const Real*>(x);
  const Offset size = Offset{count} * (is_complex<T> ? 2 : 1);
  const Bits top = vectorized([=](auto /*bytes*/) CORBEL_KERNEL {
    Bits most = 0;
    for (Offset i = 0; i < size; ++i) {
      const Bits bits = std::bit_cast<Bits>(parts[i]) & std::numeric_limits<Bits>::max();
      most = bits > most ? bits : most;
    }
    return most;
  });
  return magnitude(std::bit_cast<Real>(top));
}

template <class T>
void scale_into(const T* x, Index count, T factor, T* y) {
  vectorized([=](auto /*bytes*/) CORBEL_KERNEL {
    const T unaliased = factor;
    for (Index i = 0; i < count; ++i) y[i] = times(x[i], unaliased);
  });
}

template <class T>
void subtract_columns(Index rows, Index columns, Block<T> a, const T* x, Index step, T* y) {
  if (rows == 0 || columns == 0) return;
  vectorized([=](auto /*bytes*/) CORBEL_KERNEL {
    Index j = 0;
    for (; j + columns_per_pass <= columns; j += columns_per_pass) {
      subtract_column_group<columns_per_pass>(rows, a.at(0, j), x + Offset{j} * step, step, y);
    }
    for (; j < columns; ++j) {
      subtract_column_group<1>(rows, a.at(0, j), x + Offset{j} * step, step, y);
    }
  });
}

template <class T>
void subtract_dots(Index rows, Index columns, Block<T> a, const T* x, T* y) {
  vectorized([=](auto /*bytes*/) CORBEL_KERNEL {
    Index j = 0;
    if constexpr (!is_complex<T>) {
      for (; j + 4 <= columns; j += 4) subtract_four_dots(rows, a.at(0, j), x, y + j);
    }
    for (; j < columns; ++j) y[j] -= dot(rows, a.column(j), x);
  });
}

#define INSTANTIATE(T)                                                         \
  template RealOf<T> largest(const T*, Index);                                 \
  template void scale_into(const T*, Index, T, T*);                            \
  template void subtract_columns(Index, Index, Block<T>, const T*, Index, T*); \
  template void subtract_dots(Index, Index, Block<T>, const T*, T*);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
