// Products with op(A), and the measures of a residual.
#pragma once

#include <vector>

#include "numeric/cuda/rows.hpp"
#include "numeric/cuda/vector.hpp"

namespace corbel::cuda {

/// op(A), by its own rows.
template <class T>
struct Operand {
  CsrRows rows;
  unsigned* arrivals;  ///< DeviceRows::arrivals
  const T* values;
  bool conjugate;
};

/// The maxima over the rows, for one vector. The names are Residual's.
enum Measure { backward_error, scaled_error, componentwise, scaled_r, scaled_b, measure_count };

/// In scratch memory.
struct DeviceResiduals {
  const VectorNorms* norms;  ///< of each column of x
  const double* measures;    ///< `measure_count` for each column, directly after the norms
};

/// y = op(A) x.
template <class T>
void multiply_vector(Context& context, Scratch& scratch, const Operand<T>& a, const T* x, T* y);

/// r = b - op(A) x, and its measures under the given scaling of op(A).
template <class T>
DeviceResiduals enqueue_residuals(Context& context, Scratch& scratch, const Operand<T>& a,
                                  const int* row_exponents, const int* column_exponents,
                                  DenseView<const T> b, DenseView<const T> x, DenseView<T> r);

/// The same, and waits for the stream once.
template <class T>
std::vector<Residual> find_residuals(Context& context, Scratch& scratch, const Operand<T>& a,
                                     const int* row_exponents, const int* column_exponents,
                                     DenseView<const T> b, DenseView<const T> x, DenseView<T> r);

}  // namespace corbel::cuda
