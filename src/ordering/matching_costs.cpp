#include "ordering/matching_costs.hpp"

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"

namespace corbel {
namespace {

/// More than rounding can take away, so that the diagonal wins every true tie.
constexpr int diagonal_discount = 2;
/// Each sweep halves the imbalance. The matching removes what is left.
constexpr int equilibration_sweeps = 2;
/// Enough that a small matrix starts no threads.
constexpr Offset entries_per_task = 65536;

constexpr Offset unbounded = std::numeric_limits<Offset>::max();

/// The least of cost(i, j) - columns[j] in row i.
Offset row_minimum(const CostMatrix& costs, Index i, std::span<const Offset> columns) {
  Offset least = unbounded;
  costs.for_each_edge(i, [&](Index j, Offset cost) { least = std::min(least, cost - columns[j]); });
  return least;
}

/// The least of cost(i, j) - rows[i] in each column.
Array<Offset> column_minima(const CostMatrix& costs, std::span<const Offset> rows) {
  Array<Offset> least(costs.size(), unbounded);
  for (Index i = 0; i < costs.size(); ++i) {
    const Offset row = rows[i];
    costs.for_each_edge(i,
                        [&](Index j, Offset cost) { least[j] = std::min(least[j], cost - row); });
  }
  return least;
}

/// Rounds down, which keeps duals feasible.
Offset halfway(Offset dual, Offset limit) {
  if (limit == unbounded) return dual;
  const Offset sum = dual + limit;
  return (sum - (sum < 0 ? 1 : 0)) / 2;
}

}  // namespace

Offset pass_grain(Index rows, Offset entries) {
  return 1 + entries_per_task * rows / (entries + rows + 1);
}

CostMatrix::CostMatrix(const Pattern& pattern, std::span<const double> magnitudes, int threads)
    : pattern_(&pattern), costs_(pattern.size()), diagonal_(pattern.n) {
  parallel_for(threads, size(), pass_grain(size(), entries()), [&](Index i) {
    diagonal_[i] = no_edge;
    for (Offset k = begin(i); k < end(i); ++k) {
      costs_[k] = no_edge;
      if (!(magnitudes[k] > 0)) continue;
      // The modulus of a finite complex number can overflow.
      const double magnitude = std::min(magnitudes[k], std::numeric_limits<double>::max());
      costs_[k] = static_cast<std::int32_t>(std::floor(-cost_per_octave * std::log2(magnitude)));
      if (column(k) == i) diagonal_[i] = costs_[k] -= diagonal_discount;
    }
  });
}

Duals equilibrate(const CostMatrix& costs, bool symmetric, int threads) {
  const Index n = costs.size();
  Duals duals{Array<Offset>(n, 0), Array<Offset>(n, 0)};
  for (int sweep = 0; sweep < equilibration_sweeps; ++sweep) {
    const Array<Offset> limits = symmetric ? Array<Offset>{} : column_minima(costs, duals.rows);
    parallel_for(threads, n, pass_grain(n, costs.entries()), [&](Index i) {
      duals.rows[i] = halfway(duals.rows[i], row_minimum(costs, i, duals.columns));
    });
    if (symmetric) duals.columns = duals.rows;
    for (Index j = 0; j < std::ssize(limits); ++j) {
      duals.columns[j] = halfway(duals.columns[j], limits[j]);
    }
  }
  return duals;
}

void tighten_rows(const CostMatrix& costs, Duals& duals, int threads) {
  parallel_for(threads, costs.size(), pass_grain(costs.size(), costs.entries()), [&](Index i) {
    const Offset limit = row_minimum(costs, i, duals.columns);
    if (limit != unbounded) duals.rows[i] = limit;
  });
}

void tighten_columns(const CostMatrix& costs, Duals& duals) {
  const Array<Offset> limits = column_minima(costs, duals.rows);
  for (Index j = 0; j < costs.size(); ++j) {
    if (limits[j] != unbounded) duals.columns[j] = limits[j];
  }
}

}  // namespace corbel
