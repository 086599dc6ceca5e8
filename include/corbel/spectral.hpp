// Eigenvalues and singular values of distributed dense matrices, and their vectors.
//
// The routines are collective, as in <corbel/dense.hpp>, and take any layouts. `values` is a whole
// array on every rank, of the matrix's real type. A is only read, and all of it before anything is
// written, so vectors may overwrite it. NaN or infinity in the input throws InputError, and a value
// that is too large for its type throws AccuracyError.
#pragma once

#include <cstdint>
#include <optional>

#include <corbel/dense.hpp>

namespace corbel::dense {

/// A = Z Λ Zᴴ for a real symmetric or complex Hermitian A, given in its `lower` or `upper`
/// triangle: LAPACK's syevd and heevd. The n values ascend. The imaginary part of the diagonal is
/// ignored.
void syevd(Grid& grid, Triangle triangle, ConstView a, Scalars values,
           std::optional<View> vectors = std::nullopt);

/// The generalized eigenproblems, with the numbers that LAPACK's ITYPE gives them.
enum class Pencil {
  ax_bx = 1,  ///< A x = λ B x, with Zᴴ B Z = I
  abx = 2,    ///< A B x = λ x, with Zᴴ B Z = I
  bax = 3,    ///< B A x = λ x, with Zᴴ B⁻¹ Z = I
};

/// As `syevd`, with a positive definite B in the same triangle, which gets its Cholesky factor:
/// LAPACK's sygvd and hegvd. Returns 0, or the order of the first leading minor of B that is not
/// positive definite; then neither values nor vectors are written.
[[nodiscard]] std::int64_t sygvd(Grid& grid, Pencil pencil, Triangle triangle, ConstView a, View b,
                                 Scalars values, std::optional<View> vectors = std::nullopt);

/// A = U Σ Vᴴ for an m x n matrix. The k = min(m, n) values descend. U is m x k or m x m, and Vᴴ is
/// k x n or n x n; either may be left out.
void gesvd(Grid& grid, ConstView a, Scalars values, std::optional<View> u = std::nullopt,
           std::optional<View> v_adjoint = std::nullopt);

}  // namespace corbel::dense
