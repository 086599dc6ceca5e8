// The steps of a reduction that run on the device, once or twice for each column. Vectors are
// whole on every rank, and nothing here needs the host.
#pragma once

#include <cmath>
#include <variant>

#include "dense/matrix.hpp"
#include "dense/spectral/anywhere.hpp"

namespace corbel::cyclic::spectral {

/// How a matrix acts: as A, as Aᴴ, or as the Hermitian matrix whose lower triangle it holds.
enum class Action { plain, adjoint, hermitian };

/// This rank's term of a matrix that is a sum over all ranks: action(A) − outer innerᴴ, where A has
/// zeros for the entries of other ranks.
struct Term {
  Matrix a;
  Action action;
  Block outer;
  Block inner;
};

/// x = the first column of the term.
struct TakeColumn {
  Term term;
  Block x;
};

/// A GPU's thread block takes a tile of A, and leaves a sum for each of its rows and columns. At
/// this size those are 2% of the traffic, and a matrix of order 2,048 still has a tile for each SM.
inline constexpr int tile_rows = 256;
inline constexpr int tile_columns = 64;

/// Columns of scratch for a local block: one for each tile across or down, and at least two.
constexpr Index row_sum_count(Index columns) { return columns / tile_columns + 2; }
constexpr Index column_sum_count(Index rows) { return rows / tile_rows + 2; }

/// y = term v.
struct Multiply {
  Term term;
  Block v;
  Block y;
  Block row_sums;     ///< scratch, with a row for each local row
  Block column_sums;  ///< and for each local column
  Block dots;         ///< scratch for innerᴴ v
  /// The order of a GPU's tiles. If it alternates, a product starts with what is still in cache.
  bool backward = false;
};

/// Finds H = I − tau v vᴴ, with v₀ = 1 and Hᴴ x = beta e₀ for a real beta, as LAPACK's larfg does.
struct Reflect {
  Block x;
  Block v;
  Block twin;     ///< gets v too, unless it is empty
  Matrix stored;  ///< the same, in one column of a distributed matrix
  Block tau;
  Block beta;
  Block diagonal;  ///< unless it is empty, gets the entry that precedes x
};

/// w = tau y. If there is a twin, both get tau y − ½ |tau|² (vᴴ y) v, for a Hermitian update.
struct Complete {
  Block y;
  Block v;
  Block tau;
  Block w;
  Block twin;
};

using ReductionJob = std::variant<TakeColumn, Multiply, Reflect, Complete>;

/// The scalars of `Reflect`. Past its first entry, v = scale x.
struct Reflector {
  double beta;
  double tau_real = 0;
  double tau_imaginary = 0;
  double scale_real = 0;
  double scale_imaginary = 0;
};

/// From x₀ and the sum of squares of the rest. The matrix has entries near 1, so nothing overflows,
/// and what is near enough to underflow to have lost digits is far below its rounding errors.
CORBEL_ON_BOTH inline Reflector make_reflector(double real, double imaginary, double squares) {
  constexpr double negligible = 1e-280;
  const bool alone = squares < negligible;
  if (alone && std::fabs(imaginary) < negligible) return {real};
  const double norm = std::hypot(std::hypot(real, imaginary), alone ? 0.0 : std::sqrt(squares));
  const double beta = -std::copysign(norm, real);
  Reflector result{beta, (beta - real) / beta, -imaginary / beta};
  if (!alone) {
    const double pivot_squared = (real - beta) * (real - beta) + imaginary * imaginary;
    result.scale_real = (real - beta) / pivot_squared;
    result.scale_imaginary = -imaginary / pivot_squared;
  }
  return result;
}

}  // namespace corbel::cyclic::spectral
