// The distributed algorithms, for other modules. All are collective over the mesh, take any
// layouts, trust their arguments, and leave their work on the main queue without waiting for it.
#pragma once

#include <span>
#include <vector>

#include "dense/mesh.hpp"

namespace corbel::cyclic {

/// B = op(A) on some diagonals of B. The two may lie on different grids of the mesh's ranks, and
/// each may be replicated along either axis or both.
void redistribute(Mesh& mesh, const Matrix& a, const Matrix& b, Operation operation = as_is,
                  Diagonals where = {});
/// In place, row i (on the left) or column i (on the right) becomes what `sources[i]` was.
void permute(Mesh& mesh, Side side, std::span<const Index> sources, const Matrix& a);

/// The row that ends up in each place, after row i is exchanged with pivots[i] - base in turn.
std::vector<Index> sources_after(std::span<const Index> pivots, Index base, Index rows);
/// `permute`, for a list on the host.
void reorder(std::span<Index> list, std::span<const Index> sources);

/// The largest real or imaginary part in size, on every rank; infinity if there is a NaN.
[[nodiscard]] double largest_entry(Mesh& mesh, const Matrix& a, Diagonals where = {});
/// The main diagonal, on every rank's host.
[[nodiscard]] std::vector<Number> diagonal_of(Mesh& mesh, const Matrix& a);
/// The place, from 1, of its first zero; or 0.
[[nodiscard]] Index first_zero_pivot(Mesh& mesh, const Matrix& a);
/// A *= to / from, without overflow or underflow in the ratio.
void rescale(Mesh& mesh, double from, double to, const Matrix& a, Diagonals where = {});

/// C = alpha op(A) op(B) + beta C, in one triangle of C if so asked.
void gemm(Mesh& mesh, Operation a_operation, Operation b_operation, Number alpha, const Matrix& a,
          const Matrix& b, Number beta, const Matrix& c, Triangle triangle = Triangle::both);
/// B = op(A)⁻¹ B or B op(A)⁻¹.
void trsm(Mesh& mesh, Side side, Triangle triangle, Operation operation, Diagonal diagonal,
          const Matrix& a, const Matrix& b);

/// Eliminates the first `count` columns by Cholesky's method, and leaves their Schur complement in
/// the same triangle of the rest. A lower triangle may go on below its last column. Returns
/// LAPACK's `info`.
[[nodiscard]] Index potrf(Mesh& mesh, Triangle triangle, const Matrix& a, Index count);
[[nodiscard]] inline Index potrf(Mesh& mesh, Triangle triangle, const Matrix& a) {
  return potrf(mesh, triangle, a, a.rows.size);
}

/// A = P L U. Returns, on every rank, the row from 0 that each of the first min(m, n) rows was
/// exchanged with in its turn.
std::vector<Index> getrf(Mesh& mesh, const Matrix& a, bool pivoting = true);
/// B = op(A)⁻¹ B.
void getrs(Mesh& mesh, Operation operation, const Matrix& a, std::span<const Index> pivots,
           const Matrix& b);

// Here `tau` is a column in the back end's memory, with all of the scalars on every rank.

void geqrf(Mesh& mesh, const Matrix& a, Block tau);
/// C = op(Q) C or C op(Q), for `as_is` or `adjoint`. Q has a reflector in each column of A. Nothing
/// on or above the diagonal of A is used.
void ormqr(Mesh& mesh, Side side, Operation operation, const Matrix& a, Block tau, const Matrix& c);
/// A becomes the leading columns of Q, which has `tau.rows` reflectors.
void orgqr(Mesh& mesh, const Matrix& a, Block tau);
/// As dense::gels.
[[nodiscard]] Index gels(Mesh& mesh, Operation operation, const Matrix& a, const Matrix& b);

}  // namespace corbel::cyclic
