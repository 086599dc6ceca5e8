// The vector operations of a Krylov method, as Executor describes them.
#pragma once

#include <corbel/matrix.hpp>

#include <span>
#include <vector>

#include "core/types.hpp"

namespace corbel::cpu {

template <class T>
std::vector<DoubleOf<T>> scaled_dots(const int* exponents, DenseView<const T> basis, const T* w,
                                     int threads);

template <class T>
void combine(DenseView<const T> basis, std::span<const DoubleOf<T>> coefficients, double beta, T* y,
             int threads);

}  // namespace corbel::cpu
