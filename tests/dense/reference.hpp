// Plain matrices in complex double, whatever type is under test, and arithmetic by the definitions.
#pragma once

#include <vector>

#include "dense/matrix.hpp"

namespace corbel::test {

using dense::Number;

struct Plain {
  Index rows = 0;
  Index columns = 0;
  std::vector<Number> values = std::vector<Number>(std::size_t{1} * rows * columns);

  Number& operator()(Index i, Index j) { return values[i + Offset{j} * rows]; }
  Number operator()(Index i, Index j) const { return values[i + Offset{j} * rows]; }
  bool operator==(const Plain&) const = default;

  static Plain identity(Index rows, Index columns);
  [[nodiscard]] Plain part(Index row, Index column, Index row_count, Index column_count) const;
  [[nodiscard]] Plain op(Operation operation) const;
  /// With `other` in place of the entries off those diagonals.
  [[nodiscard]] Plain only(cyclic::Diagonals where, Number other = 0) const;
  [[nodiscard]] Plain with_unit_diagonal() const;
  /// The 1-norm, or NaN.
  [[nodiscard]] double norm() const;
};

Plain operator*(const Plain& a, const Plain& b);
Plain operator*(Number factor, Plain a);
Plain operator+(Plain a, const Plain& b);
inline Plain operator-(const Plain& a, const Plain& b) { return a + -1.0 * b; }

}  // namespace corbel::test
