// Norms, dot products and combinations of vectors in device memory.
#pragma once

#include <span>
#include <vector>

#include "numeric/cuda/scratch.hpp"

namespace corbel::cuda {

/// NaN or infinite if the vector holds either.
struct VectorNorms {
  double plain;   ///< max |x_i|
  double scaled;  ///< max |x_i| 2^(sign · exponents[i])
};

/// Raises `norms[k]`, which must start as zero, to the norms of column k.
template <class T>
void find_norms(Context& context, DenseView<const T> x, const int* exponents, int sign,
                VectorNorms* norms);

/// (R v)ᴴ (R w) for each column v of `basis`, where R is 2^exponents. Waits for the stream.
template <class T>
std::vector<DoubleOf<T>> find_scaled_dots(Context& context, Scratch& scratch,
                                          DenseView<const T> basis, const T* w,
                                          const int* exponents);

/// y = beta y + basis · coefficients, with the coefficients in host memory.
template <class T>
void combine_columns(Context& context, Scratch& scratch, DenseView<const T> basis,
                     std::span<const DoubleOf<T>> coefficients, double beta, T* y);

}  // namespace corbel::cuda
