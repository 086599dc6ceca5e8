// Large entries onto the diagonal: maximum-product matching, and the scaling that its duals give.
#pragma once

#include <span>

#include "core/pattern.hpp"

// In this file `magnitudes` holds the finite |a(i, j)| in pattern order. A zero is no entry.
// No result depends on `threads`.
namespace corbel {

struct RowMatching {
  /// The row to put on the diagonal of each column. A permutation, even for a singular matrix.
  Array<Index> row_of_column;
  /// Leaves no entry above 2, and matched entries above 0.4. They can be smaller in a singular
  /// matrix, or where that would take a range of scales far beyond that of the entries.
  Scaling scaling;
  /// The size of a largest matching. Below n, the matrix is singular.
  Index structural_rank = 0;
};

struct PairMatching {
  /// The row with which each row should form a 2 x 2 pivot, or `none`. Where that row is a good
  /// pivot alone and likely to come first anyway, it has `none`: the weak row need only follow it.
  Array<Index> partner;
  /// The same for rows and columns. Leaves no entry above 2.
  Scaling scaling;
  /// The size of a largest matching. Below n, the matrix is singular.
  Index structural_rank = 0;
};

/// A diagonal is weak if scaling it to 1, rows and columns alike, leaves an entry above this.
inline constexpr double weak_diagonal_ratio = 10;

/// Whether some diagonal entry is so small, against its row and its column, that matching is worth
/// its cost. One or two parallel passes over the entries.
bool diagonal_is_weak(const Pattern& pattern, std::span<const double> magnitudes, int threads);

/// The row permutation that maximizes the product of the diagonal (Duff and Koster, 2001). Among
/// equals it prefers the diagonal. Where the exact maximum would be slow to find, the geometric
/// mean of the diagonal may fall short of it by 20%.
RowMatching match_rows(const Pattern& pattern, std::span<const double> magnitudes, int threads);

/// For a symmetric or Hermitian matrix: splits the cycles of that permutation into pairs and single
/// rows (Duff and Pralet, 2005). Rows are paired only where a diagonal entry is weak.
PairMatching match_pairs(const Pattern& pattern, std::span<const double> magnitudes, int threads);

}  // namespace corbel
