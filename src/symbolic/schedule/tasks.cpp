#include "symbolic/schedule/tasks.hpp"

#include <array>

namespace corbel::schedule {
namespace {

/// The sizes by which small fronts are launched, so that the smallest use little shared memory.
constexpr std::array<Index, 2> small_classes{32, small_front_rows};

/// Block columns go one at a time while their products are shallow. Deeper ones go in groups, row
/// by row, so that tiles which stream the same rows from memory run together and share the cache.
constexpr Index first_grouped_column = 16;
constexpr Index group_width = 4;
/// The same for the update block, whose tiles do not wait for one another.
constexpr Index update_group_width = 16;

constexpr Index group_end(Index first) {
  return first + (first < first_grouped_column ? 1 : group_width);
}

class Lister {
 public:
  Lister(const Placement& placement, int scalar_bytes, Index crowd)
      : placement_(placement), tile_blocks_(tile_row_blocks(scalar_bytes)), crowd_(crowd) {}

  void add_level(std::span<const Index> fronts) {
    std::array<std::vector<Index>, small_classes.size()> small;
    std::vector<Index> large;
    for (const Index f : fronts) {
      const auto size = std::ranges::lower_bound(small_classes, placement_.panels[f].rows());
      (size == small_classes.end() ? large : small[size - small_classes.begin()]).push_back(f);
    }
    for (std::size_t size = 0; size < small.size(); ++size) {
      if (std::ssize(small[size]) < crowd_) continue;
      close_launch(0);
      add_small_fronts(small[size]);
      close_launch(small_classes[size]);
      small[size].clear();
    }
    // The longest chains start first, and small fronts fill the wait for their first pivot blocks.
    std::ranges::stable_sort(large, std::greater{}, [&](Index f) { return pivot_blocks(f); });
    for (const Index f : large) add_triangle(f, 0);
    for (const auto& rest : small) add_small_fronts(rest);
    add_large_fronts(large);
  }

  TaskList finish() && {
    close_launch(0);
    return std::move(list_);
  }

 private:
  [[nodiscard]] Index pivot_blocks(Index f) const { return placement_.panels[f].pivot_blocks(); }

  void close_launch(Index small_rows) {
    const Offset end = std::ssize(list_.tasks);
    if (end > launched_) list_.launches.push_back({launched_, end - launched_, small_rows});
    launched_ = end;
  }

  void add_small_fronts(std::span<const Index> fronts) {
    for (const Index f : fronts) list_.tasks.push_back({.front = f, .is_final = true});
  }

  /// Each group of columns first finishes the rows of the next group, so that the next pivot
  /// blocks are factored while the rest of this group is computed.
  void add_large_fronts(std::span<const Index> fronts) {
    std::span<const Index> active = fronts;
    for (Index first = 0;; first = group_end(first)) {
      while (!active.empty() && pivot_blocks(active.back()) <= first) {
        active = active.first(active.size() - 1);
      }
      if (active.empty()) break;
      const Index last = group_end(first);
      const Index ahead = last + round_up(group_end(last) - last, tile_blocks_);
      for (const Index f : active)
        add_below(f, first, last, last, std::min(ahead, pivot_blocks(f)));
      for (const Index f : active) add_triangle(f, last);
      for (const Index f : active) {
        add_below(f, first, last, ahead, pivot_blocks(f));
        add_below(f, first, last, pivot_blocks(f), placement_.panels[f].row_blocks());
      }
    }
    for (auto f = fronts.rbegin(); f != fronts.rend(); ++f) add_update_block(*f);
  }

  /// The pivot blocks of the group of columns that starts at `first`, and the tiles between them.
  void add_triangle(Index f, Index first) {
    const Index last = std::min(group_end(first), pivot_blocks(f));
    for (Index k = first; k < last; ++k) {
      const auto block = static_cast<std::uint16_t>(k);
      const bool ends_front = k + 1 == placement_.panels[f].row_blocks();
      list_.tasks.push_back({f, block, block, TaskKind::diagonal, 0, 1, ends_front});
      add_below(f, k, k + 1, k + 1, last);
    }
  }

  void add_below(Index f, Index first_column, Index end_column, Index first_row, Index end_row) {
    end_column = std::min(end_column, pivot_blocks(f));
    for (Index row = first_row; row < end_row; row += tile_blocks_) {
      for (Index column = first_column; column < end_column; ++column) {
        add_tile(f, TaskKind::below, row, std::min(row + tile_blocks_, end_row), column);
      }
    }
  }

  void add_update_block(Index f) {
    const Index end = placement_.panels[f].row_blocks();
    for (Index first = pivot_blocks(f); first < end; first += update_group_width) {
      for (Index row = first; row < end; row += tile_blocks_) {
        const Index end_row = std::min(row + tile_blocks_, end);
        for (Index column = first; column < std::min(first + update_group_width, end_row);
             ++column) {
          add_tile(f, TaskKind::update, std::max(row, column), end_row, column);
        }
      }
    }
  }

  void add_tile(Index f, TaskKind kind, Index row, Index end_row, Index column) {
    for (int side = 0; side < placement_.sides; ++side) {
      list_.tasks.push_back({f, static_cast<std::uint16_t>(row), static_cast<std::uint16_t>(column),
                             kind, static_cast<std::uint8_t>(side),
                             static_cast<std::uint8_t>(end_row - row), kind == TaskKind::update});
    }
  }

  const Placement& placement_;
  Index tile_blocks_;
  Index crowd_;
  TaskList list_;
  Offset launched_ = 0;
};

}  // namespace

TaskList list_tasks(const Placement& placement, const Levels& levels, int scalar_bytes,
                    Index crowd) {
  Lister lister(placement, scalar_bytes, crowd);
  for (Index level = 0; level < levels.count(); ++level) lister.add_level(levels[level]);
  return std::move(lister).finish();
}

}  // namespace corbel::schedule
