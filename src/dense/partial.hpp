// Partial factorizations of a front, or of some leading columns of it, whose first `candidates`
// rows and columns are fully summed. Columns that find no safe pivot stay behind the eliminated
// ones, and the Schur complement is left in the rest. For Cholesky's method, see `potrf`.
#pragma once

#include <functional>
#include <vector>

#include "dense/mesh.hpp"

namespace corbel::cyclic {

struct PivotRule {
  /// No part, real or imaginary, of an entry of L exceeds the reciprocal. At most 1/3, so that a
  /// front whose columns are all candidates is always finished, unless what remains is `tiny`.
  double threshold = 0.01;
  /// No pivot is this small.
  double tiny = 0;
  /// LU: the threshold also bounds each row of U against its pivot, which rules out exponential
  /// growth.
  bool rook = false;
};

/// A(rows, columns) = [L₁; L₂] [U₁ U₂] + [0 0; 0 S], stored as getrf stores it. Every rank gets the
/// same result.
struct PartialLu {
  Index eliminated = 0;
  /// The candidate that is now in each place. Those from `eliminated` on were not eliminated.
  std::vector<Index> rows;
  std::vector<Index> columns;
};

/// `beside` may continue the candidates' rows to the right of A.
PartialLu partial_lu(Mesh& mesh, const Matrix& a, Index candidates, PivotRule rule = {},
                     const Matrix& beside = {});

/// A(order, order) = L D op(L) + [0 0; 0 S]. The lower triangle holds L, with its unit diagonal,
/// and S. Every rank gets the same result.
struct PartialLdl {
  Index eliminated = 0;
  /// The candidate that is now in each place. Those from `eliminated` on were not eliminated.
  std::vector<Index> order;
  /// D(i, i), and D(i + 1, i), which is 0 except at the start of a 2 x 2 pivot.
  std::vector<Number> diagonal;
  std::vector<Number> subdiagonal;
};

/// Of the lower triangle of a matrix that equals its `symmetry`: `transposed` or `adjoint`. The
/// strict upper triangle is workspace.
PartialLdl partial_ldl(Mesh& mesh, Operation symmetry, const Matrix& a, Index candidates,
                       PivotRule rule = {});

/// B = A D, for the leading part of a block diagonal D, which is column-major of order `size`.
void multiply_by_pivots(Mesh& mesh, Block a, const std::vector<Number>& d, Index size, Block b);

// What the two methods share.

/// Offers each candidate until a whole round eliminates none, and returns how many were eliminated.
/// `attempt(k, width)` eliminates some columns at place k, and says how many. If that is none, the
/// column at k has failed. `exchange(i, j)` makes two candidates change places, for i < j.
/// An attempt may read its columns on the panel queue. One that succeeds ends with `update_ahead`.
Index eliminate_with_delays(Mesh& mesh, Index candidates, Index widest,
                            const std::function<Index(Index, Index)>& attempt,
                            const std::function<void(Index, Index)>& exchange);

/// C −= P op(Q), in its lower triangle or `both`. The panel queue waits only for the first `ahead`
/// columns, so the next pivots are sought in them while the others are updated.
void update_ahead(Mesh& mesh, const Matrix& p, Operation operation, const Matrix& q,
                  const Matrix& c, Triangle triangle, Index ahead);

/// For each column of a panel, all of which this rank holds, whether its own rows obey the rule.
std::vector<bool> bounded_columns(Mesh& mesh, Queue& queue, const Matrix& l, Diagonals where,
                                  PivotRule rule);

/// Makes two rows (on the left) or columns (on the right) change places, for i < j.
void exchange_lines(Mesh& mesh, Side side, Index i, Index j, const Matrix& a);

}  // namespace corbel::cyclic
