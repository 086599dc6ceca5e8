// Checks the caller's dense arrays. Each function throws InputError.
#pragma once

#include <corbel/matrix.hpp>

#include <vector>

#include "core/types.hpp"

namespace corbel {

/// A DenseView of any scalar type.
struct DenseOperand {
  template <class T>
  DenseOperand(DenseView<T> view)
      : data(view.data),
        rows(view.rows),
        columns(view.columns),
        stride(view.stride),
        scalar_bytes(sizeof(T)) {}

  const void* data;
  Offset rows;
  Offset columns;
  Offset stride;
  std::size_t scalar_bytes;
};

void check_shape(const char* name, DenseOperand operand, Offset rows, Offset columns);

/// Both have n rows, and are disjoint or the same.
void check_operands(DenseOperand b, DenseOperand x, Index n);

[[noreturn]] void refuse_non_finite_operand(const char* name, Offset row, Offset column, int base);

/// `values` are this column of the operand.
template <class T>
void check_finite(const char* name, const std::vector<T>& values, Offset column, int base) {
  for (Offset i = 0; i < std::ssize(values); ++i) {
    if (std::isfinite(std::real(values[i])) && std::isfinite(std::imag(values[i]))) continue;
    refuse_non_finite_operand(name, i, column, base);
  }
}

/// The stride of a single column may be anything, which copies do not allow.
template <class T>
DenseView<T> with_valid_stride(DenseView<T> view) {
  if (view.columns == 1) view.stride = view.rows;
  return view;
}

}  // namespace corbel
