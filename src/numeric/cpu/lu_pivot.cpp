// The pivot kernel of LU: threshold partial pivoting that prefers the diagonal.
#include "numeric/cpu/column_bounds.hpp"

namespace corbel::cpu {
namespace {

/// A null column may be dropped only with a row that no other column needs. A null row is one; any
/// other is known to be left over only at the root, when no pivots remain.
template <class T>
bool try_to_drop(Panel<T>& panel, bool forced) {
  if (!forced) {
    panel.load_row(panel.next, panel.slot());
    const ColumnBounds row(panel, panel.slot(), panel.next, panel.next);
    if (row.tested > panel.request.negligible) return false;
  }
  panel.drop_pivot();
  return true;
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
  if (std::max(diagonal, bounds.tested) <= request.negligible) return try_to_drop(panel, forced);

  const auto is_stable = [&](double size) {
    return size > request.negligible && size >= request.pivot_threshold * bounds.tested;
  };
  // No pivoting mends NaN or Inf, so such a column is not worth delaying.
  const bool hopeless = std::isinf(bounds.all);
  if (!hopeless && !(is_stable(diagonal) && diagonal >= comfortable_threshold * bounds.summed)) {
    if (!is_stable(bounds.summed) && !forced) return false;
    if (bounds.summed > diagonal) {
      const Index i = row_of_size(panel, column, bounds.summed);
      panel.exchange_rows(k, i);
      std::swap(column[k], column[i]);
      panel.tally.odd_exchanges = !panel.tally.odd_exchanges;
    }
  }
  panel.load_row(k, panel.slot());
  panel.take_pivot(column, bounds.all, largest(panel.slot() + k + 1, panel.front.order - k - 1));
  return true;
}

#define INSTANTIATE(T) template bool try_lu_pivot(Panel<T>&, bool);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
