// The one form in which the solver sees a matrix, whatever form the caller gave.
#pragma once

#include <span>

#include "core/types.hpp"

namespace corbel {

/// The pattern of a square matrix: CSR, base 0, both triangles, columns ascending and distinct.
/// Values "in pattern order" are an array parallel to `columns`.
struct Pattern {
  Index n = 0;
  Array<Offset> starts{0};
  Array<Index> columns;

  [[nodiscard]] Offset size() const { return starts.back(); }
  [[nodiscard]] std::span<const Index> row(Index i) const {
    return {columns.data() + starts[i], columns.data() + starts[i + 1]};
  }
};

/// How the caller's values add up to the values in pattern order. Value k is the sum, in order, of
/// `sources[starts[k]]` to `sources[starts[k + 1] - 1]`, and zero if there are none.
struct ValueMap {
  /// The number of values that the caller passes.
  Offset given = 0;
  /// Empty when each value has exactly one source.
  Array<Offset> starts;
  /// 2 p for the caller's value p, 2 p + 1 for its mirror image in the other triangle, which is
  /// conjugated if the matrix is Hermitian. Empty, with `starts`, when the map is the identity.
  Array<Offset> sources;
};

/// Powers of two, so that scaling is exact: the scaled entry is a(i, j) · 2^(rows[i] + columns[j]).
/// The two are equal for a symmetric method.
struct Scaling {
  Array<int> rows;
  Array<int> columns;
};

}  // namespace corbel
