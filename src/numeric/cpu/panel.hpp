// The state of a front under elimination, and the steps that all three methods are made of.
#pragma once

#include <algorithm>

#include "numeric/cpu/front.hpp"
#include "numeric/factors.hpp"

namespace corbel::cpu {

/// The most pivots whose update is put off, which is the depth of the large matrix products.
inline constexpr Index panel_width = 192;
/// The most pivots that are tried at once, in the order in which they stand.
inline constexpr Index run_width = 32;
/// A pivot this large, relative to its column, is not worth trying to better.
inline constexpr double comfortable_threshold = 0.1;
/// From this threshold on, LU holds a pivot against its row as well as its column. That is rook
/// pivoting, which rules out exponential growth, at the cost of more delays.
inline constexpr double rook_threshold = 0.5;

/// The number of values that a Panel needs as workspace.
inline Offset panel_workspace(Index order, Index summed, bool symmetric) {
  const Index scratch = symmetric ? 1 : std::min(summed, run_width);
  return Offset{order} * (std::min(summed, panel_width) + scratch);
}

/// What the elimination of some fronts found.
struct Tally {
  FactorSummary summary;
  /// Whether an odd number of rows were exchanged without their columns.
  bool odd_exchanges = false;
};

/// The panel is the pivots from `first` to `next` - 1, whose update L Wᵀ has not yet been applied
/// to the rest of the front; W is (D U)ᵀ. A candidate's column or row is brought up to date in a
/// copy, so a candidate that fails leaves nothing to undo. Such copies are indexed by local row.
template <class T>
struct Panel {
  Front<T>& front;
  const FactorRequest& request;
  Tally& tally;
  /// A root cannot delay, so it judges pivots by its fully summed rows alone.
  bool root;
  bool shared;
  Block<T> pending;  ///< W
  Block<T> scratch;
  Index first = 0;
  Index next = 0;

  [[nodiscard]] Index depth() const { return next - first; }
  [[nodiscard]] bool symmetric() const { return request.method != Method::lu; }
  [[nodiscard]] bool tests_rows() const {
    return !symmetric() && request.pivot_threshold >= rook_threshold;
  }
  [[nodiscard]] bool hermitian() const {
    return request.method == Method::cholesky || request.method == Method::ldlh ||
           (request.method == Method::ldlt && !is_complex<T>);
  }
  /// The entry across the diagonal from x, for a symmetric method.
  [[nodiscard]] T mirror(T x) const { return is_complex<T> && hermitian() ? conjugate(x) : x; }
  /// Where the pivot's own copy goes: its row for LU, or else its column.
  [[nodiscard]] T* slot() const { return pending.column(depth()); }

  /// Column j or row i of the Schur complement, from `next` on.
  void load_column(Index j, T* column) const;
  void load_row(Index i, T* row) const;

  /// Exchanges two uneliminated rows, for LU.
  void exchange_rows(Index a, Index b) const;
  /// Exchanges two uneliminated rows, and their columns. Copies do not follow.
  void exchange(Index a, Index b) const;

  /// Takes entry `next` of `column` as a pivot. The slot holds its row for LU, and is `column`
  /// otherwise. The bounds are of the entries beyond the pivot.
  void take_pivot(const T* column, double column_bound, double row_bound);
  /// Takes a null pivot at `next`.
  void drop_pivot();
  /// Records a 1 x 1 pivot and its inverse.
  void record_pivot(Index k, T pivot, double column_bound, double row_bound) const;
  /// Writes L, U and W for rows [begin, end) of pivot k, whose inverse is recorded.
  void store_multipliers(Index k, const T* column, Index begin, Index end) const;

  /// Applies the panel's update to the rest of the front, and starts a new panel.
  void flush();
};

/// Takes as many of the next `width` diagonal entries as are comfortable pivots where they stand,
/// with matrix products. Returns their number.
template <class T>
Index take_run(Panel<T>& panel, Index width);

// The pivot kernels. Each tries to eliminate column `next`, alone or with a partner, and says
// whether it advanced. If `forced`, the last two always do.

template <class T>
bool try_cholesky_pivot(Panel<T>& panel);
template <class T>
bool try_symmetric_pivot(Panel<T>& panel, bool forced);
template <class T>
bool try_lu_pivot(Panel<T>& panel, bool forced);

/// LU, after a flush: drops null columns for as long as there are null rows to pair them with, so
/// that neither is carried up to the root.
template <class T>
void drop_null_pairs(Panel<T>& panel);

}  // namespace corbel::cpu
