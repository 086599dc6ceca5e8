#include "solver/operands.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <cstdint>

#include <fmt/core.h>

#include "core/given_pattern.hpp"

namespace corbel {

void check_shape(const char* name, DenseOperand operand, Offset rows, Offset columns) {
  if (operand.rows != rows || operand.columns != columns || columns < 0) {
    throw InputError(fmt::format("{} is {} x {}, but must be {} x {}", name, operand.rows,
                                 operand.columns, rows, std::max<Offset>(columns, 0)));
  }
  if (rows == 0 || columns == 0) return;
  if (operand.data == nullptr) throw InputError(fmt::format("{} is null", name));
  if (columns > 1 && operand.stride < rows) {
    throw InputError(
        fmt::format("{} has stride {}; it must be at least {}", name, operand.stride, rows));
  }
}

void check_operands(DenseOperand b, DenseOperand x, Index n) {
  if (b.rows != n || x.rows != n || b.columns != x.columns || b.columns < 0) {
    throw InputError(fmt::format(
        "the matrix has {} rows, but b is {} x {} and x is {} x {}; both need that many rows, and "
        "a column for each right-hand side",
        n, b.rows, b.columns, x.rows, x.columns));
  }
  if (n == 0 || b.columns == 0) return;
  if (b.data == nullptr || x.data == nullptr) throw InputError("b or x is null");
  if (b.columns > 1 && std::min(b.stride, x.stride) < n) {
    throw InputError(fmt::format("b and x have strides {} and {}; both must be at least {}",
                                 b.stride, x.stride, n));
  }
  const bool strides_agree = b.columns == 1 || b.stride == x.stride;
  if (b.data == x.data && strides_agree) return;
  const auto address = [](const void* data) { return reinterpret_cast<std::uintptr_t>(data); };
  if (address(x.data) < address(b.data)) std::swap(b, x);
  const auto distance = static_cast<Offset>((address(x.data) - address(b.data)) / b.scalar_bytes);
  if (distance >= (b.columns - 1) * b.stride + n) return;
  // Two blocks of rows of one larger matrix interleave without meeting.
  if (b.columns > 1 && strides_agree && distance % b.stride >= n &&
      distance % b.stride + n <= b.stride) {
    return;
  }
  throw InputError("b and x overlap; they must be disjoint, or the very same array");
}

void refuse_non_finite_operand(const char* name, Offset row, Offset column, int base) {
  throw InputError(fmt::format(
      "{} holds NaN or Inf in {}; look for an unset value, an overflow or a division by zero "
      "where it is assembled",
      name, name_entry(row, column, base)));
}

}  // namespace corbel
