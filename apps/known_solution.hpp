// The right-hand side that stands in for a missing one, and the errors of an answer.
#pragma once

#include <corbel/matrix.hpp>
#include <corbel/options.hpp>

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"
#include "core/types.hpp"

namespace corbel::cli {

/// Entry i, counted from 0, of the known solution.
inline double known_solution(Offset i) { return 1 + static_cast<double>(i % 10) / 10; }

/// Calls `visit(i, j, value)` for each entry of op(A). One thread takes all those of a row i.
template <class T, class Visit>
void for_each_entry(const SparseMatrix<T>& a, Operation operation, const Visit& visit) {
  constexpr Offset rows_at_a_time = 4096;
  const int threads = operation == Operation::none ? omp_get_max_threads() : 1;
  parallel_for(threads, a.rows, rows_at_a_time, [&](Offset i) {
    for (Offset p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
      if (operation == Operation::none) {
        visit(i, a.indices[p], a.values[p]);
      } else {
        visit(a.indices[p], i,
              operation == Operation::transpose ? a.values[p] : conjugate(a.values[p]));
      }
    }
  });
}

/// op(A) times the known solution.
template <class T>
DenseMatrix<T> known_right_hand_side(const SparseMatrix<T>& a, Operation operation) {
  DenseMatrix<T> b{a.rows, 1, std::vector<T>(a.rows)};
  for_each_entry(a, operation,
                 [&](Offset i, Offset j, T value) { b.values[i] += value * known_solution(j); });
  return b;
}

template <class T>
double forward_error(const DenseMatrix<T>& x) {
  double error = 0;
  double norm = 1;
  for (Offset i = 0; i < x.rows; ++i) {
    error = std::max(error, std::abs(DoubleOf<T>(x.values[i]) - known_solution(i)));
    norm = std::max(norm, known_solution(i));
  }
  return error / norm;
}

/// The backward error of a single-precision answer on the system as it was before rounding, which
/// the solver never saw: max |b − A x|ᵢ / (‖row i‖₁ ‖x‖∞ + |bᵢ|). Unless it is transposed, `a` may
/// be some of the rows, and `b` the same ones.
template <class T>
double backward_error(const SparseMatrix<T>& a, Operation operation, const DenseMatrix<T>& b,
                      const DenseMatrix<SingleOf<T>>& x) {
  const Offset n = a.rows;
  std::vector<double> row_norms(n);
  for_each_entry(a, operation,
                 [&](Offset i, Offset /*j*/, T value) { row_norms[i] += std::abs(value); });
  double error = 0;
  for (Offset first = 0; first < std::ssize(b.values); first += n) {
    const auto* const column = &x.values[first / n * x.rows];
    std::vector<T> residual(b.values.begin() + first, b.values.begin() + first + n);
    for_each_entry(a, operation,
                   [&](Offset i, Offset j, T value) { residual[i] -= value * T(column[j]); });
    double norm = 0;
    for (Offset i = 0; i < x.rows; ++i) norm = std::max(norm, std::abs(T(column[i])));
    for (Offset i = 0; i < n; ++i) {
      if (residual[i] == T(0)) continue;
      const double scale = row_norms[i] * norm + std::abs(b.values[first + i]);
      error = std::max(error, std::abs(residual[i]) / scale);
    }
  }
  return error;
}

}  // namespace corbel::cli
