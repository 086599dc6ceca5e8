// A sparse or dense matrix of any scalar type, so that each writer is compiled once.
#pragma once

#include <span>

#include "core/types.hpp"

namespace corbel::io {

struct MatrixView {
  Offset rows = 0;
  Offset columns = 0;
  std::span<const Offset> offsets{};  ///< empty if dense
  std::span<const Index> indices{};
  const void* values = nullptr;
  Offset entries = 0;
  bool complex = false;
  Offset value_bytes = 0;
  std::complex<double> (*load)(const void* values, Offset k) = nullptr;

  [[nodiscard]] bool is_dense() const { return offsets.empty(); }
  [[nodiscard]] std::complex<double> value(Offset k) const { return load(values, k); }
};

template <class Matrix>
MatrixView view_of(const Matrix& a) {
  using T = typename decltype(a.values)::value_type;
  MatrixView view{.rows = a.rows,
                  .columns = a.columns,
                  .values = a.values.data(),
                  .entries = std::ssize(a.values),
                  .complex = is_complex<T>,
                  .value_bytes = sizeof(T),
                  .load = [](const void* values, Offset k) -> std::complex<double> {
                    return static_cast<const T*>(values)[k];
                  }};
  if constexpr (requires { a.offsets; }) {
    view.offsets = a.offsets;
    view.indices = a.indices;
  }
  return view;
}

}  // namespace corbel::io
