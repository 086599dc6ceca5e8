// Vector and matrix-vector kernels. They cost less to call than BLAS, and take no lock.
#pragma once

#include "numeric/cpu/block.hpp"

namespace corbel::cpu {

/// The largest `magnitude` in x[0, count); 0 if there is none, and infinite if one is NaN.
template <class T>
RealOf<T> largest(const T* x, Index count);

/// y = factor x.
template <class T>
void scale_into(const T* x, Index count, T factor, T* y);

/// y -= A x, where entry j of x is `x[j * step]`.
template <class T>
void subtract_columns(Index rows, Index columns, Block<T> a, const T* x, Index step, T* y);

/// y -= Aᵀ x, where A is rows x columns.
template <class T>
void subtract_dots(Index rows, Index columns, Block<T> a, const T* x, T* y);

}  // namespace corbel::cpu
