// Checks that a matrix's arrays fit its shape, and changes between sparse and dense storage.
#pragma once

#include <corbel/matrix.hpp>

#include <span>

#include <fmt/core.h>

#include "core/system.hpp"

namespace corbel::io {

void check_sparse_shape(Offset rows, Offset columns, std::span<const Offset> offsets,
                        std::span<const Index> indices, std::size_t values);
void check_dense_shape(Offset rows, Offset columns, std::size_t values);

template <class T>
void check_shape(const SparseMatrix<T>& a) {
  check_sparse_shape(a.rows, a.columns, a.offsets, a.indices, a.values.size());
}

template <class T>
void check_shape(const DenseMatrix<T>& a) {
  check_dense_shape(a.rows, a.columns, a.values.size());
}

template <class T>
DenseMatrix<T> with_zeros(const SparseMatrix<T>& a) {
  system::require_memory(static_cast<double>(a.rows * a.columns) * sizeof(T),
                         fmt::format("a dense {} x {} array", a.rows, a.columns));
  DenseMatrix<T> dense{a.rows, a.columns, std::vector<T>(a.rows * a.columns)};
  for (Offset i = 0; i < a.rows; ++i) {
    for (Offset p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
      dense.values[i + a.indices[p] * a.rows] += a.values[p];
    }
  }
  return dense;
}

template <class T>
SparseMatrix<T> without_zeros(const DenseMatrix<T>& a) {
  const auto for_each_nonzero = [&](const auto& visit) {
    for (Offset j = 0; j < a.columns && a.rows > 0; ++j) {
      for (Offset i = 0; i < a.rows; ++i) {
        if (a.values[i + j * a.rows] != T(0)) visit(i, j);
      }
    }
  };
  const std::string what = fmt::format("the sparse form of a {} x {} array", a.rows, a.columns);
  system::require_memory(static_cast<double>(a.rows) * sizeof(Offset), what);
  SparseMatrix<T> sparse{a.rows, a.columns, std::vector<Offset>(a.rows + 1)};
  // next[i] counts the entries of row i, then runs from its start to its end.
  Offset* const next = sparse.offsets.data() + 1;
  for_each_nonzero([&](Offset i, Offset /*j*/) { ++next[i]; });
  Offset size = 0;
  for (Offset i = 0; i < a.rows; ++i) size += std::exchange(next[i], size);

  system::require_memory(static_cast<double>(size) * (sizeof(Index) + sizeof(T)), what);
  sparse.indices.resize(size);
  sparse.values.resize(size);
  for_each_nonzero([&](Offset i, Offset j) {
    sparse.indices[next[i]] = static_cast<Index>(j);
    sparse.values[next[i]++] = a.values[i + j * a.rows];
  });
  return sparse;
}

}  // namespace corbel::io
