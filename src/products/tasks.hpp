// What a back end can be asked to compute, beside a Gemm. All arrays are in its own memory.
#pragma once

#include <complex>

#include "products/gemm.hpp"

namespace corbel::products {

/// Σⱼ aᵢⱼ wⱼ and the size of row i, for each row of each matrix of a batch.
struct Weighing {
  struct Row {
    double sum;
    double squares;
    double largest;

    CORBEL_INLINE void add(double entry, double weight) {
      sum += entry * weight;
      squares += entry * entry;
      if (std::fabs(entry) > largest) largest = std::fabs(entry);
    }
  };

  MatmulInput a;
  Offset batch;
  const double* weights;
  Offset weight_stride;
  Offset weight_batch_stride;
  Row* rows;
};

/// One of the four scalar types, so that only the innermost loops are templates.
struct ScalarType {
  bool is_double;
  bool is_complex;

  [[nodiscard]] constexpr int bytes() const { return (is_double ? 8 : 4) * (is_complex ? 2 : 1); }
};

template <class T>
inline constexpr ScalarType scalar_type_of{sizeof(RealOf<T>) == 8, is_complex<T>};

/// Returns `body(T{})` for the type T.
template <class Body>
auto with_scalar(ScalarType type, Body&& body) {
  if (!type.is_complex) return type.is_double ? body(double{}) : body(float{});
  return type.is_double ? body(std::complex<double>{}) : body(std::complex<float>{});
}

/// What stands in a product for each entry of A.
enum class Entries {
  plain,
  conjugated,
  absolute,  ///< for a real, dense A only
};

/// Y = alpha A X + beta Y, where Y is not empty, and is not read if beta is 0.
struct VectorTask {
  ScalarType type;
  StridedView<const void> x;
  StridedView<void> y;
  Entries entries = Entries::plain;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
};

template <class T, class Void>
StridedView<T> typed(StridedView<Void> view) {
  return {static_cast<T*>(view.data), view.rows, view.columns, view.row_stride, view.column_stride};
}

template <class T>
T narrowed(std::complex<double> z) {
  if constexpr (is_complex<T>) {
    return T(z);
  } else {
    return static_cast<T>(z.real());
  }
}

/// to = diag(row_scales) · from · diag(column_scales), for a `from` of doubles.
struct Rescaling {
  MatmulInput from;
  MatmulOutput to;
  const double* row_scales;
  const double* column_scales;
};

/// The columns that one step of LU eliminates, and the most that one triangular solve does.
inline constexpr int panel_width = 32;
inline constexpr int widest_triangle = 128;

/// P A = L U, in f32 or f64, in the place of A. It is row-major, so that exchanged rows move in
/// whole cache lines, and rows are padded to whole panels.
struct Lu {
  MatmulOutput factors;
  Index* order;  ///< the row of A that each row came from
};

}  // namespace corbel::products
