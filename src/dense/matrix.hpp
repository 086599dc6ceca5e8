// Views of local blocks and of distributed matrices. They carry their scalar type as a value, so
// that each algorithm is compiled once.
#pragma once

#include <corbel/dense.hpp>

#include <cstddef>

#include "dense/axis.hpp"

namespace corbel::cyclic {

using dense::Diagonal;
using dense::Number;
using dense::Side;

/// dense::ScalarType's values, and then Index.
enum class Type { real_single, real_double, complex_single, complex_double, index };

template <class T>
inline constexpr Type type_of = static_cast<Type>(dense::scalar_type_of<T>);
template <>
inline constexpr Type type_of<Index> = Type::index;

constexpr bool is_complex_type(Type type) {
  return type == Type::complex_single || type == Type::complex_double;
}
constexpr Type real_type(Type type) {
  if (type == Type::complex_single) return Type::real_single;
  return type == Type::complex_double ? Type::real_double : type;
}
constexpr Offset size_of(Type type) {
  return Offset{real_type(type) == Type::real_double ? 8 : 4} * (is_complex_type(type) ? 2 : 1);
}

/// Calls `body(T{})` with the scalar that `type` names.
template <class Body>
decltype(auto) visit(Type type, Body&& body) {
  switch (type) {
    case Type::real_single:
      return body(float{});
    case Type::complex_single:
      return body(std::complex<float>{});
    case Type::complex_double:
      return body(std::complex<double>{});
    default:
      return body(double{});
  }
}

/// A factor as the scalar T. A real type takes its real part.
template <class T>
constexpr T as_scalar(Number x) {
  if constexpr (is_complex<T>) {
    return T(x);
  } else {
    return static_cast<T>(x.real());
  }
}

/// A column-major array on one rank: in the back end's memory, unless it is said to be the host's.
struct Block {
  void* data = nullptr;
  Type type = Type::real_double;
  Index rows = 0;
  Index columns = 0;
  Offset stride = std::max(rows, 1);

  template <class T>
  static Block of(const T* values, Index row_count, Index column_count = 1) {
    return {const_cast<T*>(values), type_of<T>, row_count, column_count};
  }

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data);
  }
  [[nodiscard]] bool empty() const { return rows == 0 || columns == 0; }
  [[nodiscard]] Offset size() const { return Offset{rows} * columns; }
  [[nodiscard]] Offset bytes() const { return size() * size_of(type); }

  [[nodiscard]] Block part(Index row, Index column, Index row_count, Index column_count) const {
    return {address(row + column * stride), type, row_count, column_count, stride};
  }
  [[nodiscard]] Block row_range(Index first, Index count) const {
    return part(first, 0, count, columns);
  }
  [[nodiscard]] Block column_range(Index first, Index count) const {
    return part(0, first, rows, count);
  }
  /// The main diagonal, as one row.
  [[nodiscard]] Block diagonal() const {
    return {data, type, 1, std::min(rows, columns), stride + 1};
  }
  /// A block with no gaps in the same memory, from `skip` elements on. This one must have none.
  [[nodiscard]] Block shaped(Index row_count, Index column_count, Offset skip = 0) const {
    return {address(skip), type, row_count, column_count};
  }

 private:
  [[nodiscard]] void* address(Offset element) const {
    return data == nullptr ? nullptr : as<std::byte>() + element * size_of(type);
  }
};

/// A distributed matrix, and this rank's entries of it. An axis with one place is replicated.
struct Matrix {
  Block local{};
  Axis rows = Axis::whole(local.rows);
  Axis columns = Axis::whole(local.columns);

  [[nodiscard]] Type type() const { return local.type; }
  [[nodiscard]] bool empty() const { return rows.size == 0 || columns.size == 0; }

  [[nodiscard]] Matrix part(Index row, Index column, Index row_count, Index column_count) const {
    const Axis down = rows.part(row, row_count);
    const Axis across = columns.part(column, column_count);
    return {
        local.part(rows.local(row), columns.local(column), down.local_size(), across.local_size()),
        down, across};
  }
  /// Everything below and to the right of (row, column), inclusive.
  [[nodiscard]] Matrix from(Index row, Index column) const {
    return part(row, column, rows.size - row, columns.size - column);
  }
  [[nodiscard]] Matrix row_range(Index first, Index count) const {
    return part(first, 0, count, columns.size);
  }
  [[nodiscard]] Matrix column_range(Index first, Index count) const {
    return part(0, first, rows.size, count);
  }

  /// The rows and columns of op(A).
  [[nodiscard]] const Axis& rows_of(Operation operation) const {
    return operation == Operation::none ? rows : columns;
  }
  [[nodiscard]] const Axis& columns_of(Operation operation) const {
    return operation == Operation::none ? columns : rows;
  }
};

inline constexpr Operation as_is = Operation::none;
inline constexpr Operation transposed = Operation::transpose;
inline constexpr Operation adjoint = Operation::conjugate_transpose;

constexpr Diagonals diagonals_of(Triangle triangle) {
  if (triangle == Triangle::both) return Diagonals::all();
  return triangle == Triangle::lower ? Diagonals::lower() : Diagonals::upper();
}

}  // namespace corbel::cyclic
