// Where each member of a batch finds its part of the caller's arrays. Scalars have no type here,
// so that the code around the kernels is compiled once.
#pragma once

#include <corbel/matrix.hpp>

#include <cstddef>
#include <span>

#include "numeric/standards.hpp"

namespace corbel {

struct ScalarType {
  int bytes = 8;
  bool is_complex = false;

  [[nodiscard]] constexpr bool is_single() const { return bytes == (is_complex ? 8 : 4); }
  [[nodiscard]] constexpr ScalarType single() const { return {is_complex ? 8 : 4, is_complex}; }
};

template <class T>
inline constexpr ScalarType scalar_type{sizeof(T), is_complex<T>};

/// Calls `visit(T{})` for the scalar T of this type.
template <class Visit>
auto visit_scalar(ScalarType type, Visit&& visit) {
  if (!type.is_complex) return type.is_single() ? visit(float{}) : visit(double{});
  return type.is_single() ? visit(std::complex<float>{}) : visit(std::complex<double>{});
}

/// Columns of scalars of the batch's type. Values are one column.
using AnyColumns = DenseView<void>;

template <class T>
DenseView<T> typed(AnyColumns columns) {
  return {static_cast<T*>(columns.data), columns.rows, columns.columns, columns.stride};
}

template <class T>
std::span<const T> typed_values(AnyColumns values) {
  return {static_cast<const T*>(values.data), static_cast<std::size_t>(values.rows)};
}

/// `count` columns from `first` on.
inline AnyColumns some_columns(AnyColumns all, Offset first, Offset count, ScalarType type) {
  return {static_cast<std::byte*>(all.data) + first * all.stride * type.bytes, all.rows, count,
          all.stride};
}

/// A member's sizes, and the sums of those of the members before it.
struct Seat {
  Index member = 0;
  Index rows = 0;
  Offset values = 0;
  Offset first_row = 0;
  Offset first_value = 0;
};

/// One operand of all members.
struct Operands {
  enum class Packing {
    values,        ///< one member's after another
    stacked,       ///< each member has some rows of `all`
    side_by_side,  ///< each has `all.columns` columns of a wider matrix
    listed,        ///< each has its view in `each`
  };

  Packing packing = Packing::listed;
  AnyColumns all{};
  const AnyColumns* each = nullptr;

  [[nodiscard]] CORBEL_IN_KERNELS_TOO AnyColumns of(const Seat& seat, ScalarType type) const {
    if (packing == Packing::listed) return each[seat.member];
    const auto at = [&](Offset k) { return static_cast<std::byte*>(all.data) + k * type.bytes; };
    if (packing == Packing::values) return {at(seat.first_value), seat.values, 1, seat.values};
    const Offset first =
        packing == Packing::stacked ? seat.first_row : seat.member * all.columns * all.stride;
    return {at(first), seat.rows, all.columns, all.stride};
  }
};

}  // namespace corbel
