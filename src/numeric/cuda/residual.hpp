// Products with op(A), and the measures of a residual.
#pragma once

#include <vector>

#include "numeric/cuda/rows.hpp"
#include "numeric/cuda/scratch.hpp"

namespace corbel::cuda {

/// op(A), by its own rows.
template <class T>
struct Operand {
  CsrRows rows;
  unsigned* arrivals;  ///< DeviceRows::arrivals
  const T* values;
  bool conjugate;
};

/// y = op(A) x.
template <class T>
void multiply_vector(Context& context, Scratch& scratch, const Operand<T>& a, const T* x, T* y);

/// r = b - op(A) x, and its measures under the given scaling of op(A). Waits for the stream once.
template <class T>
std::vector<Residual> find_residuals(Context& context, Scratch& scratch, const Operand<T>& a,
                                     const int* row_exponents, const int* column_exponents,
                                     DenseView<const T> b, DenseView<const T> x, DenseView<T> r);

}  // namespace corbel::cuda
