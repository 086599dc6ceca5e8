// Right-hand sides, and a backward error that owes nothing to the solver being measured.
#pragma once

#include <corbel/matrix.hpp>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace corbel::bench {

/// Row i of A times x, in extended precision.
template <Scalar T>
auto row_times(const SparseMatrix<T>& a, std::int64_t i, const T* x) {
  using Wide =
      std::conditional_t<std::is_floating_point_v<T>, long double, std::complex<long double>>;
  Wide sum = 0;
  for (std::int64_t p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
    sum += Wide(a.values[p]) * Wide(x[a.indices[p]]);
  }
  return sum;
}

/// B = A X, where X(i, j) = 1 + ((i + j) mod (10 + j)) / 10.
template <Scalar T>
DenseMatrix<T> right_hand_sides(const SparseMatrix<T>& a, std::int64_t columns) {
  const std::int64_t n = a.rows;
  DenseMatrix<T> b{n, columns, std::vector<T>(n * columns)};
  std::vector<T> x(n);
  for (std::int64_t j = 0; j < columns; ++j) {
#pragma omp parallel for
    for (std::int64_t i = 0; i < n; ++i) x[i] = 1 + static_cast<double>((i + j) % (10 + j)) / 10;
#pragma omp parallel for
    for (std::int64_t i = 0; i < n; ++i) b.values[i + j * n] = T(row_times(a, i, x.data()));
  }
  return b;
}

/// max |b - A x|_i / (‖row i‖₁ ‖x‖∞ + |b_i|), with 0/0 as 0. Infinite if x holds NaN or Inf.
template <Scalar T>
double backward_error(const SparseMatrix<T>& a, const T* b, const T* x) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  double x_norm = 0;
#pragma omp parallel for reduction(max : x_norm)
  for (std::int64_t i = 0; i < a.rows; ++i) {
    const double size = std::abs(x[i]);
    x_norm = std::isnan(size) ? infinity : std::max(x_norm, size);
  }
  if (x_norm == infinity) return infinity;

  double error = 0;
#pragma omp parallel for reduction(max : error)
  for (std::int64_t i = 0; i < a.rows; ++i) {
    long double row_norm = 0;
    for (auto p = a.offsets[i]; p < a.offsets[i + 1]; ++p) row_norm += std::abs(a.values[p]);
    auto residual = row_times(a, i, x);
    residual -= b[i];
    const long double size = std::abs(residual);
    if (size == 0) continue;
    error = std::max(error, static_cast<double>(size / (row_norm * x_norm + std::abs(b[i]))));
  }
  return error;
}

}  // namespace corbel::bench
