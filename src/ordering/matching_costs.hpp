// A matrix in logarithms, where products are sums and a scaling is a pair of dual vectors.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "core/pattern.hpp"

namespace corbel {

/// Costs are integers, so that ties are exact. This many make a factor of two.
inline constexpr int cost_per_octave = 64;
/// The cost of a stored zero.
inline constexpr std::int32_t no_edge = std::numeric_limits<std::int32_t>::max();

/// Costs are -log2 |a(i, j)|, rounded down, and a little less on the diagonal.
class CostMatrix {
 public:
  CostMatrix(const Pattern& pattern, std::span<const double> magnitudes, int threads);

  [[nodiscard]] Index size() const { return pattern_->n; }
  [[nodiscard]] Offset entries() const { return pattern_->size(); }

  /// Calls `visit(j, cost)` on each nonzero of row i.
  template <class Visit>
  void for_each_edge(Index i, Visit&& visit) const {
    for (Offset k = begin(i), stop = end(i); k < stop; ++k) {
      if (cost(k) != no_edge) visit(column(k), cost(k));
    }
  }

  [[nodiscard]] Offset begin(Index i) const { return pattern_->starts[i]; }
  [[nodiscard]] Offset end(Index i) const { return pattern_->starts[i + 1]; }
  [[nodiscard]] Index column(Offset k) const { return pattern_->columns[k]; }
  [[nodiscard]] Offset cost(Offset k) const { return costs_[k]; }
  /// The cost of (i, i), or `no_edge`.
  [[nodiscard]] Offset diagonal(Index i) const { return diagonal_[i]; }

 private:
  const Pattern* pattern_;
  Array<std::int32_t> costs_;
  Array<std::int32_t> diagonal_;
};

/// The logarithms of a scaling. Where the *reduced cost*, cost(i, j) - rows[i] - columns[j], is
/// zero, the scaled entry is 1. They are feasible if none is negative.
struct Duals {
  Array<Offset> rows;
  Array<Offset> columns;
};

/// Feasible duals that share the scaling evenly between rows and columns (Ruiz, 2001).
Duals equilibrate(const CostMatrix& costs, bool symmetric, int threads);

/// Sets each row's dual to the largest that is feasible; an empty row's stays.
void tighten_rows(const CostMatrix& costs, Duals& duals, int threads);
/// The same for each column.
void tighten_columns(const CostMatrix& costs, Duals& duals);

/// Rows for each task of a parallel pass over a matrix.
Offset pass_grain(Index rows, Offset entries);

}  // namespace corbel
