#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

using Complex = std::complex<double>;

// NOLINTBEGIN(readability-identifier-naming): LAPACK's names
extern "C" {
void zgetrf_(const int*, const int*, Complex*, const int*, int*, int*);
void zgetrs_(const char*, const int*, const int*, const Complex*, const int*, const int*, Complex*,
             const int*, int*, std::size_t);
void zheev_(const char*, const char*, const int*, Complex*, const int*, double*, Complex*,
            const int*, double*, int*, std::size_t, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace corbel::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
using Wide = std::conditional_t<is_complex<T>, std::complex<long double>, long double>;

/// A column-major block of `a`, with a spare column, as some BLAS kernels read past the end.
template <class T>
std::vector<Complex> block(const DenseMatrix<T>& a, Offset row, Offset rows, Offset column,
                           Offset columns) {
  std::vector<Complex> part(rows * (columns + 1));
  for (Offset j = 0; j < columns; ++j) {
    std::copy_n(a.values.data() + row + (column + j) * a.rows, rows, part.data() + j * rows);
  }
  return part;
}

template <class T>
DenseMatrix<T> narrowed(Offset rows, Offset columns, const std::vector<Complex>& values) {
  DenseMatrix<T> a{rows, columns, std::vector<T>(rows * columns)};
  for (std::size_t k = 0; k < a.values.size(); ++k) {
    if constexpr (is_complex<T>) {
      a.values[k] = static_cast<T>(values[k]);
    } else {
      a.values[k] = static_cast<T>(values[k].real());
    }
  }
  return a;
}

class DenseLu {
 public:
  DenseLu(Offset n, std::vector<Complex> values)
      : n_(static_cast<int>(n)), values_(std::move(values)), exchanges_(n) {
    if (n > 0) zgetrf_(&n_, &n_, values_.data(), &n_, exchanges_.data(), &zero_pivot_);
  }

  void solve(std::vector<Complex>& x, Offset columns, Operation operation) const {
    if (zero_pivot_ != 0) throw std::runtime_error("the reference matrix is singular");
    if (n_ == 0) return;
    const char* codes = "NTC";
    const int count = static_cast<int>(columns);
    int status = 0;
    zgetrs_(codes + static_cast<int>(operation), &n_, &count, values_.data(), &n_,
            exchanges_.data(), x.data(), &n_, &status, 1);
  }

  [[nodiscard]] LogDeterminant<Complex> determinant() const {
    if (zero_pivot_ != 0) return {0.0, -infinity};
    LogDeterminant<Complex> result;
    for (Offset k = 0; k < n_; ++k) {
      const Complex pivot = values_[k + k * n_];
      result.sign *= (exchanges_[k] == k + 1 ? pivot : -pivot) / std::abs(pivot);
      result.log_magnitude += std::log(std::abs(pivot));
    }
    return result;
  }

 private:
  int n_;
  std::vector<Complex> values_;
  std::vector<int> exchanges_;
  int zero_pivot_ = 0;
};

/// Calls `visit(row, column, value)` for each entry of op(A).
template <class T, class Visit>
void for_each_entry(const SparseMatrix<T>& a, Operation operation, Visit visit) {
  for (Offset i = 0; i < a.rows; ++i) {
    for (Offset k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      const Wide<T> value = a.values[k];
      if (operation == Operation::none) {
        visit(i, a.indices[k], value);
      } else {
        visit(a.indices[k], i, operation == Operation::transpose ? value : conjugate(value));
      }
    }
  }
}

template <class T>
std::vector<Wide<T>> product(const SparseMatrix<T>& a, const T* x, Operation operation) {
  std::vector<Wide<T>> y(operation == Operation::none ? a.rows : a.columns);
  for_each_entry(a, operation, [&](Offset i, Offset j, Wide<T> v) { y[i] += v * Wide<T>(x[j]); });
  return y;
}

}  // namespace

template <Scalar T>
DenseMatrix<T> multiply(const SparseMatrix<T>& a, const DenseMatrix<T>& x, Operation operation) {
  DenseMatrix<T> y{operation == Operation::none ? a.rows : a.columns, x.columns, {}};
  for (Offset k = 0; k < x.columns; ++k) {
    for (const Wide<T> value : product(a, x.values.data() + k * x.rows, operation)) {
      y.values.push_back(static_cast<T>(value));
    }
  }
  return y;
}

template <Scalar T>
double backward_error(const SparseMatrix<T>& a, const std::vector<T>& b, const std::vector<T>& x,
                      Operation operation) {
  if (b.size() != x.size()) return infinity;
  std::vector<long double> row_norms(a.rows);
  for_each_entry(a, operation, [&](Offset i, Offset, Wide<T> v) { row_norms[i] += std::abs(v); });
  long double worst = 0;
  for (Offset start = 0; start < std::ssize(x); start += a.rows) {
    const auto y = product(a, x.data() + start, operation);
    long double x_norm = 0;
    for (Offset i = 0; i < a.rows; ++i) x_norm = std::max(x_norm, std::abs(Wide<T>(x[start + i])));
    if (!std::isfinite(x_norm)) return infinity;
    for (Offset i = 0; i < a.rows; ++i) {
      const Wide<T> wanted = b[start + i];
      const long double residual = std::abs(wanted - y[i]);
      if (!std::isfinite(residual)) return infinity;
      if (residual > 0) {
        worst = std::max(worst, residual / (row_norms[i] * x_norm + std::abs(wanted)));
      }
    }
  }
  return static_cast<double>(worst);
}

template <Scalar T>
double relative_difference(const std::vector<T>& actual, const std::vector<T>& expected) {
  if (actual.size() != expected.size()) return infinity;
  double difference = 0;
  double size = 0;
  for (std::size_t k = 0; k < actual.size(); ++k) {
    const double here = std::abs(Complex(actual[k]) - Complex(expected[k]));
    if (!std::isfinite(here)) return infinity;
    difference = std::max(difference, here);
    size = std::max(size, std::abs(Complex(expected[k])));
  }
  return difference == 0 ? 0 : difference / size;
}

template <Scalar T>
DenseMatrix<T> dense_solve(const DenseMatrix<T>& a, const DenseMatrix<T>& b, Operation operation) {
  auto x = block(b, 0, b.rows, 0, b.columns);
  DenseLu(a.rows, block(a, 0, a.rows, 0, a.rows)).solve(x, b.columns, operation);
  return narrowed<T>(b.rows, b.columns, x);
}

template <Scalar T>
Inertia dense_inertia(const DenseMatrix<T>& a, double zero) {
  const int n = static_cast<int>(a.rows);
  if (n == 0) return {};
  auto values = block(a, 0, n, 0, n);
  const int work_size = 64 * n;
  std::vector<Complex> work(work_size);
  std::vector<double> real_work(3 * a.rows);
  std::vector<double> eigenvalues(n);
  int status = 0;
  zheev_("N", "L", &n, values.data(), &n, eigenvalues.data(), work.data(), &work_size,
         real_work.data(), &status, 1, 1);
  if (status != 0) throw std::runtime_error("LAPACK found no eigenvalues");
  const double limit = zero * std::max(-eigenvalues.front(), eigenvalues.back());
  Inertia inertia;
  for (const double eigenvalue : eigenvalues) {
    if (eigenvalue > limit) ++inertia.positive;
    if (eigenvalue < -limit) ++inertia.negative;
  }
  inertia.zero = n - inertia.positive - inertia.negative;
  return inertia;
}

template <Scalar T>
LogDeterminant<Complex> dense_determinant(const DenseMatrix<T>& a) {
  return DenseLu(a.rows, block(a, 0, a.rows, 0, a.rows)).determinant();
}

template <Scalar T>
DenseMatrix<T> dense_schur_complement(const DenseMatrix<T>& a, Index border) {
  const Offset inner = a.rows - border;
  auto solved = block(a, 0, inner, inner, border);
  DenseLu(inner, block(a, 0, inner, 0, inner)).solve(solved, border, Operation::none);
  auto schur = block(a, inner, border, inner, border);
  for (Offset j = 0; j < border; ++j) {
    for (Offset k = 0; k < inner; ++k) {
      for (Offset i = 0; i < border; ++i) {
        schur[i + j * border] -= Complex(a.values[inner + i + k * a.rows]) * solved[k + j * inner];
      }
    }
  }
  return narrowed<T>(border, border, schur);
}

#define INSTANTIATE(T)                                                                          \
  template DenseMatrix<T> multiply(const SparseMatrix<T>&, const DenseMatrix<T>&, Operation);   \
  template double backward_error(const SparseMatrix<T>&, const std::vector<T>&,                 \
                                 const std::vector<T>&, Operation);                             \
  template double relative_difference(const std::vector<T>&, const std::vector<T>&);            \
  template DenseMatrix<T> dense_solve(const DenseMatrix<T>&, const DenseMatrix<T>&, Operation); \
  template Inertia dense_inertia(const DenseMatrix<T>&, double);                                \
  template LogDeterminant<Complex> dense_determinant(const DenseMatrix<T>&);                    \
  template DenseMatrix<T> dense_schur_complement(const DenseMatrix<T>&, Index);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::test
