// A place in a column-major matrix.
#pragma once

#include "core/types.hpp"

namespace corbel::cpu {

template <class T>
struct Block {
  T* data = nullptr;
  Index stride = 0;

  [[nodiscard]] T* column(Index j) const { return data + Offset{j} * stride; }
  T& operator()(Index i, Index j) const { return column(j)[i]; }
  /// The block whose first entry is (i, j).
  [[nodiscard]] Block at(Index i, Index j) const { return {column(j) + i, stride}; }
};

/// C is rows x columns, and each of its entries is a sum of `depth` terms.
struct ProductSize {
  Index rows;
  Index columns;
  Index depth;
};

}  // namespace corbel::cpu
