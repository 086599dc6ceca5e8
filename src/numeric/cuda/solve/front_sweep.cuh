// The steps of a sweep over one front, for a warp on a small front or a thread block on a row
// block.
//
// Forward, with G the inverted pivot block:  y_k = G_k (b_k + inbox_k - Σ_{j<k} X_kj y_j), and the
// update rows pass on inbox_i - Σ_j X_ij y_j.  Backward:  x_k = G_kᵀ (S_k y_k - Σ_{i>k} X_ikᵀ x_i).
#pragma once

#include "kernels/memory.cuh"
#include "numeric/cuda/solve/strip.cuh"

namespace corbel::cuda {

/// Consecutive rows of a front that lie in one row block.
struct RowRange {
  Index first;
  Index stored;  ///< as Panel counts them
  int size;
};

template <class T, bool Wide, int Groups>
class FrontSweep {
 public:
  using Rows = Strip<T, Wide, Groups>;
  using Indices = typename Rows::Indices;

  CORBEL_DEVICE FrontSweep(const SweepArguments<T>& arguments, const schedule::SweepFront& front,
                           int first_row)
      : strip(arguments, first_row), arguments_(arguments), front_(front) {}

  Rows strip;

  [[nodiscard]] CORBEL_DEVICE Operand<T> tile(RowRange rows, Index column_block) const {
    const schedule::Panel& panel = front_.panel;
    return {arguments_.factors + panel.origin(column_block) + rows.stored, 1,
            panel.stride(column_block), rows.size, panel.block_rows(column_block)};
  }

  [[nodiscard]] CORBEL_DEVICE Indices positions(RowRange rows) const {
    return look_up(arguments_.positions, rows);
  }
  /// Where `pass_on` puts update rows.
  [[nodiscard]] CORBEL_DEVICE Indices destinations(RowRange rows) const {
    return look_up(is_root() ? arguments_.positions : arguments_.inbox_slots, rows);
  }
  /// Where pivot rows are in y.
  [[nodiscard]] CORBEL_DEVICE Indices eliminated(RowRange rows) const {
    return strip.indices(rows.size, [&](int i) { return front_.first_pivot + rows.first + i; });
  }

  /// Starts the sums of pivot rows at b, and of update rows at zero; then adds their inbox.
  CORBEL_DEVICE void start_forward(RowRange rows) {
    const Index* ends = arguments_.inbox_ends + front_.first_row;
    const Indices end = strip.indices(rows.size, [&](int i) { return ends[rows.first + i]; });
    const Indices begin = strip.indices(
        rows.size, [&](int i) { return rows.first + i == 0 ? 0 : ends[rows.first + i - 1]; });
    strip.clear();
    if (rows.first < front_.panel.pivots) {
      const Indices at = positions(rows);
      for_each(at, [&](int /*group*/, Offset place, T& sum) { sum = arguments_.x[place]; });
      for_each(at, [&](int /*group*/, Offset place, T& /*sum*/) { retract(arguments_.x + place); });
    }
    strip.add_inbox(arguments_.inboxes + strip.place(front_.inbox, 0), begin, end);
  }

  /// Starts the sums of pivot rows at S y.
  CORBEL_DEVICE void start_backward(RowRange rows) {
    for_each(eliminated(rows), [&](int group, Offset place, T& sum) {
      const int k = rows.first + strip.row(group);
      const unsigned* signs = arguments_.signs;
      const bool negative = signs != nullptr &&
                            (signs[2 * Offset{front_.first_block} + k / 32] >> (k % 32) & 1U) != 0;
      sum = negative ? -arguments_.y[place] : arguments_.y[place];
    });
  }

  /// Moves the finished sums to shared memory, and starts new ones.
  CORBEL_DEVICE void stage_sums(T* stage) {
    strip.complete();
    strip.for_each([&](int group, int v, T& sum) { stage[strip.staged(group, v)] = sum; });
    strip.clear();
  }

  CORBEL_DEVICE void publish_sums(T* vectors, const Indices& at) {
    strip.complete();
    for_each(at, [&](int /*group*/, Offset place, T& sum) { publish(vectors + place, sum); });
  }

  /// A root's update rows are the border, whose right-hand side takes them.
  CORBEL_DEVICE void pass_on(const Indices& at) {
    if (!is_root())
      return publish_sums(arguments_.inboxes + strip.place(front_.parent_inbox, 0), at);
    strip.complete();
    for_each(at, [&](int /*group*/, Offset place, T& sum) { arguments_.x[place] += sum; });
  }

 private:
  [[nodiscard]] CORBEL_DEVICE bool is_root() const { return front_.parent_inbox == none; }

  [[nodiscard]] CORBEL_DEVICE Indices look_up(const Index* table, RowRange rows) const {
    return strip.indices(rows.size,
                         [&](int i) { return table[front_.first_row + rows.first + i]; });
  }

  template <class Visit>
  CORBEL_DEVICE void for_each(const Indices& at, Visit visit) {
    strip.for_each([&](int group, int v, T& sum) {
      if (at.of[group] != none) visit(group, strip.place(at.of[group], v), sum);
    });
  }

  const SweepArguments<T>& arguments_;
  const schedule::SweepFront& front_;
};

}  // namespace corbel::cuda
