// Matrix products: by BLAS where its packing pays, and straight from the operands where not.
#pragma once

#include "numeric/cpu/block.hpp"

namespace corbel::cpu {

/// C -= A Bᵀ.
template <class T>
void subtract_product(ProductSize size, Block<T> a, Block<T> b, Block<T> c);

/// How far above the diagonal `subtract_lower_product` may write.
inline constexpr Index diagonal_margin = 32;

/// C -= A Bᵀ on and below the diagonal. C has no fewer rows than columns.
template <class T>
void subtract_lower_product(ProductSize size, Block<T> a, Block<T> b, Block<T> c);

/// C -= A B.
template <class T>
void subtract_plain_product(ProductSize size, Block<T> a, Block<T> b, Block<T> c);

}  // namespace corbel::cpu
