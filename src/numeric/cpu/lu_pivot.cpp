// The pivot kernel of LU: threshold partial pivoting that prefers the diagonal, or rook pivoting.
#include "numeric/cpu/column_bounds.hpp"

namespace corbel::cpu {
namespace {

/// Exchanging fully summed rows costs no fill, so a diagonal entry must be nearly the largest.
constexpr double diagonal_preference = 0.5;

template <class T>
bool is_null(const Panel<T>& panel, const T* loaded) {
  return largest(loaded + panel.next, panel.front.order - panel.next) <= panel.request.negligible;
}

template <class T>
bool row_is_null(const Panel<T>& panel, Index i) {
  panel.load_row(i, panel.scratch.data);
  return is_null(panel, panel.scratch.data);
}

}  // namespace

template <class T>
bool try_lu_pivot(Panel<T>& panel, bool forced) {
  const FactorRequest& request = panel.request;
  const Index k = panel.next;
  T* column = panel.scratch.data;
  panel.load_column(k, column);
  const ColumnBounds bounds(panel, column, k, k);
  const double diagonal = magnitude(column[k]);
  if (std::max(diagonal, bounds.tested) <= request.negligible) {
    // Its row is known to be left over if it is null too, or at the root when no pivots remain.
    if (!forced && !row_is_null(panel, k)) return false;
    panel.drop_pivot();
    return true;
  }

  const auto is_stable = [&](double size) {
    return size > request.negligible && size >= request.pivot_threshold * bounds.tested;
  };
  // No pivoting mends NaN or Inf, so such a column is not worth delaying.
  const bool hopeless = std::isinf(bounds.all);
  // The largest entry that is left passes a rook's test, so that search must not overlook it.
  const double preference = panel.tests_rows() ? 1 : diagonal_preference;
  if (!hopeless && !(is_stable(diagonal) && diagonal >= preference * bounds.summed)) {
    if (!is_stable(bounds.summed) && !forced) return false;
    if (bounds.summed > diagonal) {
      const Index i = row_of_size(panel, column, bounds.summed);
      panel.exchange_rows(k, i);
      std::swap(column[k], column[i]);
      panel.tally.odd_exchanges = !panel.tally.odd_exchanges;
    }
  }
  panel.load_row(k, panel.slot());
  const ColumnBounds row(panel, panel.slot(), k, k);
  if (panel.tests_rows() && !forced && !hopeless && !std::isinf(row.all) &&
      magnitude(column[k]) < request.pivot_threshold * row.tested) {
    return false;
  }
  panel.take_pivot(column, bounds.all, row.all);
  return true;
}

template <class T>
void drop_null_pairs(Panel<T>& panel) {
  const Index summed = panel.front.summed;
  Index row = 0;  // the rows before it are not null
  for (Index j = panel.next; j < summed; ++j) {
    panel.load_column(j, panel.scratch.data);
    if (!is_null(panel, panel.scratch.data)) continue;
    row = std::max(row, panel.next);
    while (row < summed && !row_is_null(panel, row)) ++row;
    if (row == summed) return;
    if (row != j) {
      panel.exchange_rows(row, j);
      panel.tally.odd_exchanges = !panel.tally.odd_exchanges;
    }
    panel.exchange(panel.next, j);
    panel.drop_pivot();
    panel.first = panel.next;  // a null pivot has no update to apply
  }
}

#define INSTANTIATE(T)                         \
  template bool try_lu_pivot(Panel<T>&, bool); \
  template void drop_null_pairs(Panel<T>&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
