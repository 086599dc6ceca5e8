#include "ordering/matching.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <vector>

#include "core/parallel.hpp"
#include "ordering/assignment.hpp"
#include "ordering/matching_costs.hpp"

namespace corbel {
namespace {

/// A scaled diagonal entry of at least 2^-6 can be a pivot alone under the usual threshold of 0.01.
constexpr Offset strong_diagonal_cost = Offset{6} * cost_per_octave;
/// One of at least 2^-4 can be relied on to give a weak neighbour its pivot.
constexpr Offset leading_diagonal_cost = Offset{4} * cost_per_octave;
/// Duals may always move this far from the equilibration, however even the entries are.
constexpr Offset free_dual_range = Offset{24} * cost_per_octave;
/// And further by this many times the spread of the entries, which a poor equilibration can need.
constexpr Offset spreads_in_dual_range = 4;

/// Along a chain the duals can grow with its length: [1 2] repeated down a diagonal asks for 2^n.
/// This holds them within a range of `start` that the spread of the entries justifies, which keeps
/// them feasible. Returns whether any was held.
bool limit_duals(const CostMatrix& costs, const Duals& start, Duals& duals) {
  const auto moved_beyond = [&](Offset range) {
    for (Index i = 0; i < costs.size(); ++i) {
      if (duals.rows[i] > start.rows[i] + range) return true;
    }
    return false;
  };
  if (!moved_beyond(free_dual_range)) return false;
  Offset spread = 0;
  for (Index i = 0; i < costs.size(); ++i) {
    costs.for_each_edge(i, [&](Index j, Offset cost) {
      spread = std::max(spread, cost - start.rows[i] - start.columns[j]);
    });
  }
  const Offset range = free_dual_range + spreads_in_dual_range * spread;
  if (!moved_beyond(range)) return false;
  for (Index i = 0; i < costs.size(); ++i) {
    duals.rows[i] = std::min(duals.rows[i], start.rows[i] + range);
    duals.columns[i] = std::max(duals.columns[i], start.columns[i] - range);
  }
  return true;
}

struct ScaledAssignment {
  Assignment matching;
  Duals duals;        ///< feasible
  bool exact = true;  ///< whether the reduced costs of the matching are all zero
};

ScaledAssignment assign(const CostMatrix& costs, bool symmetric, int threads) {
  Duals start = equilibrate(costs, symmetric, threads);
  tighten_rows(costs, start, threads);
  tighten_columns(costs, start);
  ScaledAssignment result{.matching = {}, .duals = start};
  result.matching = solve_assignment(costs, result.duals);
  for (Index i = 0; i < costs.size(); ++i) {
    if (result.matching.column_of_row[i] == none) result.duals.rows[i] = start.rows[i];
  }
  const bool limited = limit_duals(costs, start, result.duals);
  const bool fits = !limited && result.matching.size == costs.size();
  result.exact = fits && result.matching.least;
  if (!fits) tighten_columns(costs, result.duals);
  if (!result.exact) tighten_rows(costs, result.duals, threads);
  return result;
}

/// The powers of two nearest to duals that are counted in `unit`s an octave.
Array<int> exponents_of(std::span<const Offset> duals, int unit) {
  Array<int> exponents(duals.size());
  std::transform(duals.begin(), duals.end(), exponents.begin(), [&](Offset dual) {
    return static_cast<int>(std::floor(static_cast<double>(dual) / unit + 0.5));
  });
  return exponents;
}

/// Twice the duals of a symmetric scaling: the sums of the row and column duals.
Array<Offset> symmetrize(const CostMatrix& costs, const ScaledAssignment& assignment) {
  Array<Offset> sums(costs.size());
  for (Index i = 0; i < costs.size(); ++i) {
    sums[i] = assignment.duals.rows[i] + assignment.duals.columns[i];
  }
  if (assignment.exact) return sums;
  // The mean of inexact duals can leave a whole row small, so each is raised as far as it can go.
  for (Index i = 0; i < costs.size(); ++i) {
    bool first = true;
    costs.for_each_edge(i, [&](Index j, Offset cost) {
      const Offset limit = j == i ? cost : 2 * cost - sums[j];
      sums[i] = first ? limit : std::min(sums[i], limit);
      first = false;
    });
  }
  return sums;
}

/// Follows each path and cycle of the matching, and pairs each weak row with the next.
Array<Index> pair_weak_rows(const CostMatrix& costs, const Assignment& matching,
                            std::span<const Offset> dual_sums) {
  const Index n = costs.size();
  const auto weakness = [&](Index i) {
    return costs.diagonal(i) == no_edge ? Offset{no_edge} : costs.diagonal(i) - dual_sums[i];
  };
  // An ordering takes short rows before long ones, so tying these two together would only add fill.
  const auto goes_first = [&](Index i, Index other) {
    const Offset length = costs.end(i) - costs.begin(i) - 1;
    return weakness(i) <= leading_diagonal_cost &&
           2 * length <= costs.end(other) - costs.begin(other);
  };
  const auto& next = matching.column_of_row;
  Array<Index> partner(n, none);
  std::vector<bool> done(n);
  const auto walk = [&](Index i) {
    for (Index waiting = none; i != none && !done[i]; i = next[i]) {
      done[i] = true;
      if (waiting != none) {
        if (!goes_first(i, waiting)) partner[i] = waiting;
        if (!goes_first(waiting, i)) partner[waiting] = i;
        waiting = none;
      } else if (weakness(i) > strong_diagonal_cost) {
        waiting = i;
      }
    }
  };
  for (Index i = 0; i < n; ++i) {
    if (matching.row_of_column[i] == none) walk(i);
  }
  for (Index i = 0; i < n; ++i) {
    if (done[i]) continue;
    // The row that comes last may be left over, so that is the strongest.
    Index strongest = i;
    for (Index j = next[i]; j != i; j = next[j]) {
      if (weakness(j) < weakness(strongest)) strongest = j;
    }
    walk(next[strongest]);
  }
  return partner;
}

}  // namespace

bool diagonal_is_weak(const Pattern& pattern, std::span<const double> magnitudes, int threads) {
  const Offset grain = pass_grain(pattern.n, pattern.size());
  std::atomic<bool> weak = false;
  Array<double> roots(pattern.n);
  parallel_for(threads, pattern.n, grain, [&](Index i) {
    const auto row = pattern.row(i);
    const auto place = std::lower_bound(row.begin(), row.end(), i);
    const bool stored = place != row.end() && *place == i;
    roots[i] = stored ? std::sqrt(magnitudes[pattern.starts[i] + (place - row.begin())]) : 0;
    if (roots[i] == 0 && !weak) weak = true;
  });
  if (weak) return true;
  parallel_for(threads, pattern.n, grain, [&](Index i) {
    const double limit = weak_diagonal_ratio * roots[i];
    for (Offset k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
      if (magnitudes[k] > limit * roots[pattern.columns[k]] && !weak) weak = true;
    }
  });
  return weak;
}

RowMatching match_rows(const Pattern& pattern, std::span<const double> magnitudes, int threads) {
  ScaledAssignment assignment = assign(CostMatrix(pattern, magnitudes, threads), false, threads);
  Array<Index>& row_of_column = assignment.matching.row_of_column;
  // Closing each path of the matching into a cycle gives an unmatched row its own column if it can.
  for (Index j = 0; j < pattern.n; ++j) {
    if (row_of_column[j] != none) continue;
    Index last = j;
    while (assignment.matching.column_of_row[last] != none) {
      last = assignment.matching.column_of_row[last];
    }
    row_of_column[j] = last;
  }
  return {.row_of_column = std::move(row_of_column),
          .scaling = {exponents_of(assignment.duals.rows, cost_per_octave),
                      exponents_of(assignment.duals.columns, cost_per_octave)},
          .structural_rank = assignment.matching.size};
}

PairMatching match_pairs(const Pattern& pattern, std::span<const double> magnitudes, int threads) {
  const CostMatrix costs(pattern, magnitudes, threads);
  const ScaledAssignment assignment = assign(costs, true, threads);
  const Array<Offset> dual_sums = symmetrize(costs, assignment);
  const Array<int> exponents = exponents_of(dual_sums, 2 * cost_per_octave);
  return {.partner = pair_weak_rows(costs, assignment.matching, dual_sums),
          .scaling = {exponents, exponents},
          .structural_rank = assignment.matching.size};
}

}  // namespace corbel
