// The factors of a sparse matrix as plain arrays, and the steps of a solve with them.
#pragma once

#include <corbel/matrix.hpp>

#include <cstdint>
#include <vector>

namespace corbel {

/// Step k eliminates row `rows[k]` and column `columns[k]` of A, base 0. Schur rows come last.
struct EliminationOrder {
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> columns;
};

/// (L D U)(k, l) = row_scale[i] · A(i, j) · column_scale[j], where i = order.rows[k] and
/// j = order.columns[l]. In short, P R A C Q = L D U.
///
/// - spd: L has a positive diagonal, D = I and U = Lᴴ.
/// - symmetric, hermitian: L has a unit diagonal, D has 1 x 1 and 2 x 2 blocks, U is Lᵀ or Lᴴ.
/// - general: L has a unit diagonal, D = I, and U holds the pivots.
///
/// Schur rows have a scale of 1, the identity in L and U, and the Schur complement in D.
template <Scalar T>
struct Factorization {
  EliminationOrder order;
  /// Powers of two.
  std::vector<double> row_scale;
  std::vector<double> column_scale;
  /// The diagonal of L for `spd`, of U for `general`, and otherwise of D. Zero for a pivot that was
  /// dropped from a singular matrix, and for Schur rows.
  std::vector<T> diagonal;
  SparseMatrix<T> l;
  SparseMatrix<T> d;
  SparseMatrix<T> u;
};

enum class FactorParts {
  all,
  pivots,  ///< all but `l`, `d` and `u`, which is far cheaper
};

/// A solve is these in turn. For op(A), rows trade places with columns, and L with op(U).
enum class SolveStep {
  permute,    ///< P R b
  forward,    ///< L⁻¹ b; its last rows are then the Schur complement's right-hand side, if any
  diagonal,   ///< D⁻¹ b, but Schur rows are left alone
  backward,   ///< U⁻¹ b
  unpermute,  ///< C Q b
};

}  // namespace corbel
