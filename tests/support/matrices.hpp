// Seeded matrices for tests. Sparse ones have ascending, distinct columns and both triangles.
#pragma once

#include <corbel/matrix.hpp>

#include <cstdint>
#include <vector>

#include "core/pattern.hpp"
#include "support/patterns.hpp"

namespace corbel::test {

/// For a real type the last two are the same.
enum class Symmetry { general, symmetric, hermitian };

/// The diagonal is real, except for `random` in a matrix that is not Hermitian.
enum class Diagonal {
  positive,     ///< dominant and positive: no pivoting is needed, and Hermitian means definite
  mixed_signs,  ///< dominant with random signs, which give the inertia: no pivoting is needed
  random,       ///< like the other entries: pivoting is needed
  zero,         ///< stored zeros: every pivot must be sought
};

template <Scalar T>
struct Triplet {
  Index row;
  Index column;
  T value;
};

/// An n x n matrix of exactly these entries, with duplicates summed.
template <Scalar T>
SparseMatrix<T> from_triplets(Index n, std::vector<Triplet<T>> triplets);

/// Random values on a pattern, which must be symmetric unless `symmetry` is general. Entries off
/// the diagonal have parts in [-1, 1].
template <Scalar T>
SparseMatrix<T> random_matrix(const Pattern& pattern, Symmetry symmetry, Diagonal diagonal,
                              std::uint64_t seed);

/// The nonsingular [H B'; B 0], with no stored entry in the last block. H has `unknowns` rows and a
/// dominant positive diagonal, and B has `constraints` <= `unknowns` independent rows. If the
/// matrix is real symmetric or Hermitian, its inertia is (unknowns, constraints, 0).
template <Scalar T>
SparseMatrix<T> random_saddle_point(Index unknowns, Index constraints, Symmetry symmetry,
                                    std::uint64_t seed);

/// Symmetric or Hermitian, and positive definite, with about six entries a row off the diagonal.
template <Scalar T>
SparseMatrix<T> random_spd(Index n, std::uint64_t seed) {
  return random_matrix<T>(random_pattern(n, 6, seed), Symmetry::hermitian, Diagonal::positive,
                          seed);
}

/// Unsymmetric in pattern and values, and in need of pivoting.
template <Scalar T>
SparseMatrix<T> random_general(Index n, std::uint64_t seed) {
  return random_matrix<T>(random_pattern(n, 6, seed, false), Symmetry::general, Diagonal::random,
                          seed);
}

/// Entries have parts in [-1, 1].
template <Scalar T>
DenseMatrix<T> random_dense(Offset rows, Offset columns, std::uint64_t seed);

template <Scalar T>
DenseMatrix<T> to_dense(const SparseMatrix<T>& a);

/// The matrix as a caller's CSR arrays.
template <Scalar T>
SparseView<T> view_of(const SparseMatrix<T>& a) {
  return {{Format::csr, a.rows, a.offsets, a.indices}, a.values};
}

}  // namespace corbel::test
