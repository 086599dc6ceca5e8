// Products with A and the measures of a residual, accurate over the whole range of exponents.
#pragma once

#include "numeric/cpu/matrix.hpp"
#include "numeric/executor.hpp"

namespace corbel::cpu {

/// ‖x‖∞ and ‖C⁻¹ x‖∞, in a type whose exponents hold any product of doubles.
struct VectorNorms {
  long double plain = 0;
  long double scaled = 0;
};

template <class T>
VectorNorms measure_norms(Index n, const int* column_scaling, const T* x, int threads);

/// r = b - A x for one vector, where A's rows and columns are scaled by these exponents.
template <class T>
Residual measure_residual(const Rows<T>& a, const int* row_scaling, const int* column_scaling,
                          const T* b, const T* x, VectorNorms norms, T* r, int threads);

/// Takes the larger of each measure.
void keep_worst(Residual& worst, const Residual& other);

/// y = A x.
template <class T>
void multiply_rows(const Rows<T>& a, const T* x, T* y, int threads);

}  // namespace corbel::cpu
