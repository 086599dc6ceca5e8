// The steps of a sweep over one front, for a warp on a small front or a thread block on a row
// block.
//
// Forward, with G the inverted pivot block:  y_k = G_k (b_k + inbox_k - Σ_{j<k} X_kj y_j), and the
// update rows pass on inbox_i - Σ_j X_ij y_j.  Backward:  x_k = G_kᵀ (S_k y_k - Σ_{i>k} X_ikᵀ x_i).
#pragma once

#include "numeric/cuda/solve/strip.cuh"

namespace corbel::cuda {

/// Consecutive rows of a front, all pivots or all update rows.
struct RowRange {
  Index first;
  Index stored;  ///< as Panel counts them
  int size;
};

template <class T, bool Wide, Direction direction, int Groups>
class FrontSweep {
 public:
  using Sums = Strip<T, Wide, direction == Direction::backward, Groups>;
  using Indices = typename Sums::Indices;

  /// Where the forward sweep finds some rows, and where it puts them.
  struct Route {
    Indices first_slot;
    Indices end_slot;
    Indices place;  ///< in x for pivots and for a root's update rows; else in the parent's inbox
  };

  CORBEL_DEVICE FrontSweep(const SweepArguments<T>& arguments, const schedule::SweepFront& front,
                           int first_row)
      : sums(arguments, first_row), arguments_(arguments), front_(front) {}

  Sums sums;

  [[nodiscard]] CORBEL_DEVICE Operand<T> tile(RowRange rows, Index column_block) const {
    const schedule::Panel& panel = front_.panel;
    return {arguments_.factors + panel.origin(column_block) + rows.stored,
            panel.stride(column_block), rows.size, panel.block_rows(column_block)};
  }

  [[nodiscard]] CORBEL_DEVICE Indices positions(RowRange rows) const {
    return look_up(arguments_.positions, rows);
  }
  /// Where pivot rows are in y.
  [[nodiscard]] CORBEL_DEVICE Indices eliminated(RowRange rows) const {
    return sums.indices(rows.size, [&](int i) { return front_.first_pivot + rows.first + i; });
  }

  /// Only starts the loads, so call it well ahead.
  [[nodiscard]] CORBEL_DEVICE Route route(RowRange rows) const {
    const Index* ends = arguments_.inbox_ends + front_.first_row + rows.first;
    const bool uses_x = rows.first < front_.panel.pivots || is_root();
    return {sums.indices(rows.size, [&](int i) { return rows.first + i == 0 ? 0 : ends[i - 1]; }),
            look_up(arguments_.inbox_ends, rows),
            look_up(uses_x ? arguments_.positions : arguments_.inbox_slots, rows)};
  }

  /// Starts the sums of pivot rows at b, and of update rows at zero; then adds their inbox.
  CORBEL_DEVICE void start_forward(const Route& route, bool of_pivots) {
    sums.clear();
    T* x = arguments_.x;
    if (of_pivots)
      sums.for_each(route.place, [&](int /*group*/, Offset place, T& sum) { sum = x[place]; });
    sums.add_inbox(inbox(front_.inbox), route.first_slot, route.end_slot);
    if (of_pivots)
      sums.for_each(route.place,
                    [&](int /*group*/, Offset place, T& /*sum*/) { retract(x + place); });
  }

  /// Starts the sums of pivot rows at S y.
  CORBEL_DEVICE void start_backward(RowRange rows) {
    const unsigned* signs = arguments_.signs;
    const int first = rows.first + sums.row(0);
    const unsigned word = signs != nullptr && sums.row(0) < rows.size
                              ? signs[2 * Offset{front_.first_block} + first / 32]
                              : 0;
    sums.for_each(eliminated(rows), [&](int group, Offset place, T& sum) {
      const T y = arguments_.y[place];
      sum = (word >> (first % 32 + 8 * group) & 1U) != 0 ? -y : y;
    });
  }

  /// Moves the finished sums to shared memory, and starts new ones.
  CORBEL_DEVICE void stage_sums(T* stage) {
    sums.complete();
    sums.stage_sums(stage, false);
    sums.clear();
  }

  CORBEL_DEVICE void publish_sums(T* vectors, const Indices& at) {
    sums.complete();
    sums.for_each(at, [&](int /*group*/, Offset place, T& sum) { publish(vectors + place, sum); });
  }

  /// A root's update rows are the border, whose right-hand side takes them.
  CORBEL_DEVICE void pass_on(const Indices& at) {
    if (!is_root()) return publish_sums(inbox(front_.parent_inbox), at);
    sums.complete();
    sums.for_each(at, [&](int /*group*/, Offset place, T& sum) { arguments_.x[place] += sum; });
  }

 private:
  [[nodiscard]] CORBEL_DEVICE bool is_root() const { return front_.parent_inbox == none; }
  [[nodiscard]] CORBEL_DEVICE T* inbox(Offset first_slot) const {
    return arguments_.inboxes + first_slot * (Wide ? arguments_.count : 1);
  }

  [[nodiscard]] CORBEL_DEVICE Indices look_up(const Index* table, RowRange rows) const {
    const Index* entries = table + front_.first_row + rows.first;
    return sums.indices(rows.size, [&](int i) { return entries[i]; });
  }

  const SweepArguments<T>& arguments_;
  const schedule::SweepFront& front_;
};

}  // namespace corbel::cuda
