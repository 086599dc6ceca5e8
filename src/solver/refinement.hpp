// Ways to improve a solution with the factors at hand: refinement, FGMRES and least squares.
#pragma once

#include <algorithm>
#include <vector>

#include "numeric/standards.hpp"
#include "solver/workbench.hpp"

namespace corbel {

/// Right-hand sides are taken this many at a time, which bounds the workspace.
inline constexpr Offset panel_width = 32;

/// The larger of the two errors that the tolerance bounds.
inline double error_of(const Residual& residual) {
  return std::max(residual.backward_error, residual.scaled_error);
}

/// Right-hand sides, their solutions so far, and r = b - op(A) x, all in the executor's memory.
template <class T>
struct Iterate {
  Workbench<T>& workbench;
  Operation operation;
  DenseView<const T> b;
  DenseView<T> x;
  DenseView<T> r;
  std::vector<Residual> residuals{};  ///< one a column

  /// Brings r and the residuals of these columns up to date with x.
  void measure(Offset first, Offset count = 1) {
    std::ranges::copy(
        workbench.executor->residual(operation, columns_of(b, first, count),
                                     columns_of(x, first, count), columns_of(r, first, count)),
        residuals.begin() + first);
  }
};

/// x += M⁻¹ r, for as long as that is worth it. Returns the number of steps.
template <class T>
int refine(Iterate<T>& iterate, const Standards& standards, int most_steps = most_refinement_steps);

/// Restarted flexible GMRES on one column, in the scaled norm, with the factors as preconditioner.
/// Returns the number of steps.
template <class T>
int fgmres(Iterate<T>& iterate, Offset column, double target);

/// Factors with dropped pivots leave the whole residual in the dropped rows, where the rounding
/// errors of all the others add up. This moves one column to a least-squares solution instead.
template <class T>
void spread_residual(Iterate<T>& iterate, Offset column);

}  // namespace corbel
