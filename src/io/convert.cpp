// Conversions between sparse and dense storage, and between scalar types.
#include <corbel/error.hpp>
#include <corbel/io.hpp>

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/system.hpp"
#include "io/shape.hpp"

namespace corbel {
namespace {

template <class T>
SparseMatrix<T> sparse_form(SparseMatrix<T>&& a) {
  return std::move(a);
}

template <class T>
SparseMatrix<T> sparse_form(DenseMatrix<T>&& a) {
  return io::without_zeros(a);
}

template <class T>
DenseMatrix<T> dense_form(DenseMatrix<T>&& a) {
  return std::move(a);
}

template <class T>
DenseMatrix<T> dense_form(SparseMatrix<T>&& a) {
  return io::with_zeros(a);
}

/// The row and column of value k, counted from 1.
template <class T>
std::string position(const SparseMatrix<T>& a, Offset k) {
  const Offset row = std::ranges::upper_bound(a.offsets, k) - a.offsets.begin();
  return fmt::format("({}, {})", row, a.indices[k] + 1);
}

template <class T>
std::string position(const DenseMatrix<T>& a, Offset k) {
  return fmt::format("({}, {})", k % a.rows + 1, k / a.rows + 1);
}

template <class Real>
bool overflows(double x) {
  return std::isfinite(x) && std::isinf(static_cast<Real>(x));
}

/// Takes the values out of `a`, as T.
template <class T, class Matrix>
std::vector<T> take_values(Matrix& a) {
  if constexpr (std::is_same_v<decltype(a.values), std::vector<T>>) {
    return std::move(a.values);
  } else {
    using Real = RealOf<T>;
    system::require_memory(static_cast<double>(a.values.size() * sizeof(T)), "converting values");
    std::vector<T> values;
    system::resize_large(values, a.values.size());
    for (Offset k = 0; k < std::ssize(values); ++k) {
      const std::complex<double> value = a.values[k];
      if (overflows<Real>(value.real()) || overflows<Real>(value.imag())) {
        throw InputError(fmt::format(
            "entry {}, of magnitude {:g}, overflows single precision; use double precision",
            position(a, k), std::abs(value)));
      }
      if constexpr (is_complex<T>) {
        values[k] = static_cast<T>(value);
      } else if (value.imag() == 0) {
        values[k] = static_cast<T>(value.real());
      } else {
        throw InputError(fmt::format("entry {} has an imaginary part; use a complex scalar type",
                                     position(a, k)));
      }
    }
    return values;
  }
}

}  // namespace

template <Scalar T>
SparseMatrix<T> to_sparse(AnyMatrix matrix) {
  return std::visit(
      [](auto& given) -> SparseMatrix<T> {
        io::check_shape(given);
        auto a = sparse_form(std::move(given));
        std::vector<T> values = take_values<T>(a);
        return {a.rows, a.columns, std::move(a.offsets), std::move(a.indices), std::move(values)};
      },
      matrix);
}

template <Scalar T>
DenseMatrix<T> to_dense(AnyMatrix matrix) {
  return std::visit(
      [](auto& given) -> DenseMatrix<T> {
        io::check_shape(given);
        auto a = dense_form(std::move(given));
        return {a.rows, a.columns, take_values<T>(a)};
      },
      matrix);
}

#define CORBEL_INSTANTIATE(T)                       \
  template SparseMatrix<T> to_sparse<T>(AnyMatrix); \
  template DenseMatrix<T> to_dense<T>(AnyMatrix);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel
