// The partial factorization of an assembled top front.
#pragma once

#include "dense/mesh.hpp"
#include "numeric/distributed/front.hpp"
#include "numeric/distributed/tally.hpp"

namespace corbel::distributed {

/// F(rows, columns) = L U, L D Lᵀ, L D Lᴴ or L Lᴴ, plus the Schur complement. It is the same on all
/// ranks of the front.
struct Elimination {
  Method method = Method::cholesky;
  Index eliminated = 0;
  /// The fully summed line that is now in each place.
  std::vector<Index> rows;
  std::vector<Index> columns;
  /// D(i, i), and D(i + 1, i), which is 0 except at the start of a 2 x 2 pivot. Empty if there is
  /// no D.
  std::vector<cyclic::Number> diagonal;
  std::vector<cyclic::Number> subdiagonal;
  /// Its failed position is a line of the front.
  FactorSummary summary = empty_summary;
  Determinant determinant;

  [[nodiscard]] bool is_hermitian() const {
    return method == Method::cholesky || method == Method::ldlh;
  }
  [[nodiscard]] bool starts_pair(Index k) const {
    return !subdiagonal.empty() && subdiagonal[k] != 0.0;
  }
  /// D(k, k + 1).
  [[nodiscard]] cyclic::Number above(Index k) const {
    return is_hermitian() ? std::conj(subdiagonal[k]) : subdiagonal[k];
  }
};

/// Collective. Lines that find no pivot stay behind the others: as null pivots in a `root`, and
/// for the parent otherwise.
Elimination eliminate(cyclic::Mesh& mesh, Front& front, const FactorRequest& request, bool root);

/// Subtracts the product of the eliminated columns and rows from `front.rest`. Collective.
void update_rest(cyclic::Mesh& mesh, Front& front, const Elimination& elimination);

}  // namespace corbel::distributed
