#include "solver/interior.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace corbel {

Interior::Interior(const Pattern& whole, std::span<const double> magnitudes,
                   std::span<const Index> border)
    : whole_(whole), whole_magnitudes_(magnitudes), inner_of_(whole.n, 0) {
  for (const Index row : border) inner_of_[row] = none;
  for (Index i = 0; i < whole.n; ++i) {
    if (inner_of_[i] == none) continue;
    inner_of_[i] = pattern_.n++;
    outer_of_.push_back(i);
  }
  for (const Index i : outer_of_) {
    for (Offset p = whole.starts[i]; p < whole.starts[i + 1]; ++p) {
      if (inner_of_[whole.columns[p]] == none) continue;
      pattern_.columns.push_back(inner_of_[whole.columns[p]]);
      magnitudes_.push_back(magnitudes[p]);
    }
    pattern_.starts.push_back(std::ssize(magnitudes_));
  }
}

Preparation Interior::extend(const Preparation& of_interior, bool symmetric) const {
  if (!of_interior.is_matched()) return {};
  Preparation result{{Array<int>(whole_.n, 0), Array<int>(whole_.n, 0)}, {}, {}};
  if (!of_interior.row_of_column.empty()) {
    result.row_of_column.resize(whole_.n);
    std::iota(result.row_of_column.begin(), result.row_of_column.end(), 0);
  }
  if (!of_interior.partner.empty()) result.partner.assign(whole_.n, none);
  for (Index k = 0; k < pattern_.n; ++k) {
    const Index i = outer_of_[k];
    result.scaling.rows[i] = of_interior.scaling.rows[k];
    result.scaling.columns[i] = of_interior.scaling.columns[k];
    if (!result.row_of_column.empty()) {
      result.row_of_column[i] = outer_of_[of_interior.row_of_column[k]];
    }
    if (!result.partner.empty() && of_interior.partner[k] != none) {
      result.partner[i] = outer_of_[of_interior.partner[k]];
    }
  }
  scale_border(result.scaling);
  if (symmetric) result.scaling.columns = result.scaling.rows;
  return result;
}

void Interior::scale_border(Scaling& scaling) const {
  constexpr int no_entry = std::numeric_limits<int>::min();
  Scaling largest{Array<int>(whole_.n, no_entry), Array<int>(whole_.n, no_entry)};
  for (Index i = 0; i < whole_.n; ++i) {
    for (Offset p = whole_.starts[i]; p < whole_.starts[i + 1]; ++p) {
      const Index j = whole_.columns[p];
      if (whole_magnitudes_[p] == 0 || (inner_of_[i] == none) == (inner_of_[j] == none)) continue;
      int& bound = inner_of_[i] == none ? largest.rows[i] : largest.columns[j];
      bound =
          std::max(bound, std::ilogb(whole_magnitudes_[p]) + scaling.rows[i] + scaling.columns[j]);
    }
  }
  for (Index i = 0; i < whole_.n; ++i) {
    if (largest.rows[i] != no_entry) scaling.rows[i] = -largest.rows[i];
    if (largest.columns[i] != no_entry) scaling.columns[i] = -largest.columns[i];
  }
}

}  // namespace corbel
