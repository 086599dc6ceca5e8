// One matrix of each kind, with each sort of pivot that the kind can have.
#pragma once

#include <string>

#include "solver/fixture.hpp"

namespace corbel::test {

template <Scalar T>
struct Specimen {
  std::string name;
  SparseMatrix<T> a;
  Options options;
};

/// Each has n rows, and comes with local and, on a GPU, with delayed pivoting.
template <Scalar T>
std::vector<Specimen<T>> specimens(Index n) {
  const Pattern pattern = random_pattern(n, 6, 5);
  std::vector<Specimen<T>> all{
      {"definite", random_spd<T>(n, 1), tested()},
      {"indefinite", random_matrix<T>(pattern, Symmetry::hermitian, Diagonal::random, 2), tested()},
      {"hollow", random_matrix<T>(pattern, Symmetry::hermitian, Diagonal::zero, 3), tested()},
      {"general", random_general<T>(n, 4), tested()}};
  if (is_complex<T>) {
    all.push_back(
        {"symmetric", random_matrix<T>(pattern, Symmetry::symmetric, Diagonal::zero, 5), tested()});
  }
  for (std::size_t k = all.size(); k-- > 0 && platform().device == Device::gpu;) {
    all.push_back(all[k]);
    all.back().name += ", delayed";
    all.back().options.delay_pivots = true;
  }
  return all;
}

inline constexpr Operation operations[] = {Operation::none, Operation::transpose,
                                           Operation::conjugate_transpose};

/// `count` distinct rows of n, in no order. 7 must not divide n.
inline std::vector<Index> scattered_rows(Index n, Index count) {
  std::vector<Index> rows(count);
  for (Index k = 0; k < count; ++k) rows[k] = (3 + 7 * (count - k)) % n;
  return rows;
}

/// These rows of x.
template <Scalar T>
DenseMatrix<T> rows_of(const DenseMatrix<T>& x, const std::vector<Index>& rows) {
  DenseMatrix<T> part{std::ssize(rows), x.columns};
  for (Offset j = 0; j < x.columns; ++j) {
    for (const Index i : rows) part.values.push_back(x.values[j * x.rows + i]);
  }
  return part;
}

/// A(rows, columns), dense.
template <Scalar T>
DenseMatrix<T> permuted(const SparseMatrix<T>& a, const std::vector<Index>& rows,
                        const std::vector<Index>& columns) {
  const DenseMatrix<T> dense = to_dense(a);
  DenseMatrix<T> result{std::ssize(rows), std::ssize(columns)};
  for (const Index j : columns) {
    for (const Index i : rows) result.values.push_back(dense.values[j * a.rows + i]);
  }
  return result;
}

}  // namespace corbel::test
