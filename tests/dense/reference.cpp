#include "dense/reference.hpp"

#include <cmath>

namespace corbel::test {
namespace {

template <class Entry>
Plain tabulate(Index rows, Index columns, Entry entry) {
  Plain result{rows, columns};
  for (Index j = 0; j < columns; ++j) {
    for (Index i = 0; i < rows; ++i) result(i, j) = entry(i, j);
  }
  return result;
}

}  // namespace

Plain Plain::identity(Index rows, Index columns) {
  return Plain{rows, columns}.with_unit_diagonal();
}

Plain Plain::part(Index row, Index column, Index row_count, Index column_count) const {
  return tabulate(row_count, column_count,
                  [&](Index i, Index j) { return (*this)(row + i, column + j); });
}

Plain Plain::op(Operation operation) const {
  if (operation == Operation::none) return *this;
  return tabulate(columns, rows, [&](Index i, Index j) {
    return operation == Operation::transpose ? (*this)(j, i) : std::conj((*this)(j, i));
  });
}

Plain Plain::only(cyclic::Diagonals where, Number other) const {
  return tabulate(rows, columns,
                  [&](Index i, Index j) { return where.contains(i, j) ? (*this)(i, j) : other; });
}

Plain Plain::with_unit_diagonal() const {
  return tabulate(rows, columns, [&](Index i, Index j) { return i == j ? 1 : (*this)(i, j); });
}

double Plain::norm() const {
  double largest = 0;
  for (Index j = 0; j < columns; ++j) {
    double sum = 0;
    for (Index i = 0; i < rows; ++i) sum += std::abs((*this)(i, j));
    if (std::isnan(sum)) return sum;
    largest = std::max(largest, sum);
  }
  return largest;
}

Plain operator*(const Plain& a, const Plain& b) {
  Plain c{a.rows, b.columns};
  for (Index j = 0; j < b.columns; ++j) {
    for (Index k = 0; k < a.columns; ++k) {
      for (Index i = 0; i < a.rows; ++i) c(i, j) += a(i, k) * b(k, j);
    }
  }
  return c;
}

Plain operator*(Number factor, Plain a) {
  for (Number& x : a.values) x *= factor;
  return a;
}

Plain operator+(Plain a, const Plain& b) {
  for (std::size_t i = 0; i < a.values.size(); ++i) a.values[i] += b.values.at(i);
  return a;
}

}  // namespace corbel::test
