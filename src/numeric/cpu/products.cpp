#include "numeric/cpu/products.hpp"

#include <algorithm>

#include "numeric/cpu/blas.hpp"
#include "numeric/cpu/simd.hpp"
#include "numeric/cpu/vectors.hpp"

namespace corbel::cpu {
namespace {

/// C -= A Bᵀ, where entry (j, l) of B is `b[j * column_step + l * depth_step]`.
template <class T>
struct Product {
  ProductSize size;
  Block<T> a;
  const T* b;
  Offset column_step;
  Offset depth_step;
  Block<T> c;
  bool lower;
};

/// The tile of C at (i, j), of `Vectors` vectors by `Columns` columns, is summed in registers.
template <int Bytes, int Vectors, int Columns, class T>
CORBEL_KERNEL inline void subtract_tile(const Product<T>& product, Index i, Index j) {
  using Wide [[gnu::vector_size(Bytes)]] = T;
  using Vector [[gnu::vector_size(Bytes), gnu::aligned(sizeof(T)), gnu::may_alias]] = T;
  Wide sums[Columns][Vectors] = {};
  const T* a = product.a.data + i;
  const T* b = product.b + j * product.column_step;
  for (Index l = 0; l < product.size.depth; ++l) {
    const auto* left = reinterpret_cast<const Vector*>(a + Offset{l} * product.a.stride);
#pragma GCC unroll 8
    for (int column = 0; column < Columns; ++column) {
      const T right = b[column * product.column_step + l * product.depth_step];
#pragma GCC unroll 3
      for (int v = 0; v < Vectors; ++v) sums[column][v] += left[v] * right;
    }
  }
  const Block<T> c = product.c.at(i, j);
#pragma GCC unroll 8
  for (int column = 0; column < Columns; ++column) {
    auto* target = reinterpret_cast<Vector*>(c.column(column));
#pragma GCC unroll 3
    for (int v = 0; v < Vectors; ++v) target[v] -= sums[column][v];
  }
}

/// Covers the rows from i on with tiles of this height, and the rest with ever smaller ones.
template <int Bytes, int Vectors, int Columns, class T>
CORBEL_KERNEL inline void subtract_strip(const Product<T>& product, Index i, Index j) {
  constexpr Index height = Vectors * Bytes / sizeof(T);
  for (; i + height <= product.size.rows; i += height) {
    subtract_tile<Bytes, Vectors, Columns>(product, i, j);
  }
  if constexpr (Vectors > 1) {
    subtract_strip<Bytes, Vectors - 1, Columns>(product, i, j);
  } else if constexpr (height > 1) {
    subtract_strip<Bytes / 2, 1, Columns>(product, i, j);
  }
}

/// Likewise for the columns from j on.
template <int Bytes, int Columns, class T>
CORBEL_KERNEL inline void subtract_strips(const Product<T>& product, Index j) {
  for (; j + Columns <= product.size.columns; j += Columns) {
    subtract_strip<Bytes, 3, Columns>(product, product.lower ? j : 0, j);
  }
  if constexpr (Columns > 1) subtract_strips<Bytes, Columns / 2>(product, j);
}

template <class T>
void subtract_unpacked(const Product<T>& product) {
  if constexpr (is_complex<T>) {
    for (Index j = 0; j < product.size.columns; ++j) {
      const Index i = product.lower ? j : 0;
      subtract_columns(product.size.rows - i, product.size.depth, product.a.at(i, 0),
                       product.b + j * product.column_step, static_cast<Index>(product.depth_step),
                       &product.c(i, j));
    }
  } else {
    vectorized([&](auto bytes) CORBEL_KERNEL {
      // Three vectors by this many columns fill three quarters of the registers.
      constexpr int columns = bytes() == 64 ? 8 : 4;
      const Product<T> unaliased = product;
      subtract_strips<bytes(), columns>(unaliased, 0);
    });
  }
}

/// Each strip of columns reads all of A, which must stay in the second-level cache.
constexpr Offset unpacked_bytes = 256 << 10;
/// Complex products have no register tiles, so they win only where a BLAS call's overhead shows.
constexpr Offset unpacked_complex_terms = 512;

template <class T>
bool packing_pays(ProductSize size) {
  const Offset left = Offset{size.rows} * size.depth;
  if constexpr (is_complex<T>) return left * size.columns > unpacked_complex_terms;
  return left * Offset{sizeof(T)} > unpacked_bytes;
}

bool is_empty(ProductSize size) { return size.rows == 0 || size.columns == 0 || size.depth == 0; }

}  // namespace

template <class T>
void subtract_product(ProductSize size, Block<T> a, Block<T> b, Block<T> c) {
  if (is_empty(size)) return;
  if (packing_pays<T>(size)) return blas_subtract_product(size, a, b, true, c);
  subtract_unpacked<T>({size, a, b.data, 1, b.stride, c, false});
}

template <class T>
void subtract_lower_product(ProductSize size, Block<T> a, Block<T> b, Block<T> c) {
  if (is_empty(size)) return;
  if (!packing_pays<T>(size)) return subtract_unpacked<T>({size, a, b.data, 1, b.stride, c, true});
  if (size.columns <= diagonal_margin) return blas_subtract_product(size, a, b, true, c);
  // Two smaller triangles, or the square one, and the rectangle that is left.
  const Index split = size.rows > size.columns ? size.columns : size.columns / 2;
  const Index rest = size.columns - split;
  subtract_lower_product({split, split, size.depth}, a, b, c);
  subtract_product({size.rows - split, split, size.depth}, a.at(split, 0), b, c.at(split, 0));
  if (rest == 0) return;
  subtract_lower_product({rest, rest, size.depth}, a.at(split, 0), b.at(split, 0),
                         c.at(split, split));
}

template <class T>
void subtract_plain_product(ProductSize size, Block<T> a, Block<T> b, Block<T> c) {
  if (is_empty(size)) return;
  if (packing_pays<T>(size)) return blas_subtract_product(size, a, b, false, c);
  subtract_unpacked<T>({size, a, b.data, b.stride, 1, c, false});
}

#define INSTANTIATE(T)                                                             \
  template void subtract_product(ProductSize, Block<T>, Block<T>, Block<T>);       \
  template void subtract_lower_product(ProductSize, Block<T>, Block<T>, Block<T>); \
  template void subtract_plain_product(ProductSize, Block<T>, Block<T>, Block<T>);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
