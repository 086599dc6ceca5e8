// Products with A and the measures of a residual, accurate over the whole range of exponents.
#pragma once

#include "numeric/cpu/matrix.hpp"
#include "numeric/executor.hpp"

namespace corbel::cpu {

/// r = b - A x for one vector, where A's rows and columns are scaled by these exponents.
template <class T>
Residual measure_residual(const Rows<T>& a, const int* row_scaling, const int* column_scaling,
                          const T* b, const T* x, T* r, int threads);

/// y = A x.
template <class T>
void multiply_rows(const Rows<T>& a, const T* x, T* y, int threads);

}  // namespace corbel::cpu
