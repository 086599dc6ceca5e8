#include "numeric/cpu/assembly.hpp"

#include <algorithm>

#include "numeric/cpu/products.hpp"
#include "numeric/cpu/tasks.hpp"

namespace corbel::cpu {
namespace {

/// Entries that one task assembles: they stay in cache from being zeroed to the last child.
constexpr Index entries_per_task = 1 << 15;
/// Each task searches every child's rows, so it must not be too narrow.
constexpr Index least_task_columns = 16;

/// The target and the source never overlap, and `map` has no repeats.
template <class T>
void scatter_add(const T* __restrict source, const Index* map, Index begin, Index end,
                 T* __restrict target) {
#pragma GCC unroll 4
  for (Index i = begin; i < end; ++i) target[map[i]] += source[i];
}

/// Rows and columns are numbered as the Structure has them, without the delayed ones that come
/// first. Children are added in order, so the sums do not depend on how columns are shared out.
template <class T>
class Assembly {
 public:
  Assembly(const Structure& structure, Index f, std::span<const Front<T>> fronts)
      : structure_(structure),
        fronts_(fronts),
        front_(fronts[f]),
        f_(f),
        pivots_(structure.pivots(f)),
        shift_(front_.summed - pivots_) {}

  void run(const T* entries, bool shared) const {
    const Index width = std::max(least_task_columns, entries_per_task / std::max(front_.order, 1));
    for_each_piece(shared, -shift_, front_.order - shift_, width, [&](Index first, Index count) {
      for (Index j = first; j < first + count; ++j) clear_column(j);
      for (const Index child : structure_.children(f_)) add_update(child, first, first + count);
    });
    add_entries(entries);
    for (Index k = 0; k < pivots_; ++k) {
      front_.rows[shift_ + k] = front_.columns[shift_ + k] = structure_.pivot_starts[f_] + k;
    }
    if (shift_ == 0) return;
    Index place = 0;
    for (const Index child : structure_.children(f_)) {
      add_delayed(child, place);
      place += fronts_[child].delayed();
    }
  }

 private:
  [[nodiscard]] T& entry(Index i, Index j) const {
    if (j < pivots_) return front_.lower_block()(shift_ + i, shift_ + j);
    if (i < pivots_) return front_.upper_block()(shift_ + j, shift_ + i);
    return front_.update.column(j - pivots_)[i - pivots_];
  }

  void clear_column(Index j) const {
    const bool symmetric = structure_.symmetric;
    if (j >= pivots_) {
      const Index k = j - pivots_;
      const Index top = symmetric ? std::max(front_.update.top(k), k - diagonal_margin) : 0;
      std::fill_n(front_.update.column(k) + top, front_.update.size - top, T(0));
      if (symmetric) return;
      for (Index i = -shift_; i < pivots_; ++i) entry(i, j) = 0;
    } else {
      const Index top = symmetric ? std::max(0, shift_ + j - diagonal_margin) : 0;
      std::fill_n(&front_.lower_block()(top, shift_ + j), front_.order - top, T(0));
    }
  }

  /// Adds the columns of a child's update block that fall in [begin, end).
  void add_update(Index child, Index begin, Index end) const {
    const UpdateBlock<T>& update = fronts_[child].update;
    const Index* map = structure_.rows_in_parent(child).data();
    const auto first_at = [&](Index row) {
      if (row <= 0) return Index{0};
      return static_cast<Index>(std::lower_bound(map, map + update.size, row) - map);
    };
    const Index first_update = structure_.symmetric ? 0 : first_at(pivots_);
    for (Index k = first_at(begin); k < update.size && map[k] < end; ++k) {
      const Index j = map[k];
      const T* source = update.column(k);
      const Index top = structure_.symmetric ? k : 0;
      if (j < pivots_) {
        scatter_add(source, map, top, update.size, &entry(0, j));
        continue;
      }
      for (Index i = 0; i < first_update; ++i) entry(map[i], j) += source[i];
      T* target = front_.update.column(j - pivots_);
#pragma GCC unroll 4
      for (Index i = std::max(top, first_update); i < update.size; ++i) {
        target[map[i] - pivots_] += source[i];
      }
    }
  }

  void add_entries(const T* entries) const {
    const Offset end = structure_.entry_starts[structure_.entry_end(f_)];
    for (Offset k = structure_.entry_starts[structure_.pivot_starts[f_]]; k < end; ++k) {
      entry(structure_.entries[k].row, structure_.entries[k].column) += entries[k];
    }
  }

  /// Copies a child's delayed rows and columns to those from `place` on.
  void add_delayed(Index child, Index place) const {
    const Front<T>& source = fronts_[child];
    const Index count = source.delayed();
    const auto map = structure_.rows_in_parent(child);
    for (Index k = 0; k < count; ++k) {
      front_.rows[place + k] = source.rows[source.eliminated + k];
      front_.columns[place + k] = source.columns[source.eliminated + k];
      const Index j = place + k - shift_;
      const T* column = source.delayed_lower.column(k);
      const Index top = structure_.symmetric ? k : 0;
      std::copy(column + top, column + count, &entry(place - shift_ + top, j));
      for (Index i = 0; i < source.update.size; ++i) entry(map[i], j) = column[count + i];
      if (structure_.symmetric) continue;
      const T* row = source.delayed_upper.column(k);
      for (Index i = 0; i < source.update.size; ++i) entry(j, map[i]) = row[count + i];
    }
  }

  const Structure& structure_;
  std::span<const Front<T>> fronts_;
  const Front<T> front_;
  Index f_;
  Index pivots_;
  Index shift_;  ///< the number of delayed rows
};

}  // namespace

template <class T>
void assemble(const Structure& structure, Index f, std::span<const Front<T>> fronts,
              const T* entries, bool shared) {
  Assembly<T>(structure, f, fronts).run(entries, shared);
}

#define INSTANTIATE(T) \
  template void assemble(const Structure&, Index, std::span<const Front<T>>, const T*, bool);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
