// A GPU's task list and memory plan, against the dependencies and lifetimes that the tree implies.
#include <algorithm>
#include <limits>
#include <set>
#include <tuple>
#include <vector>

#include <gtest/gtest.h>

#include "support/patterns.hpp"
#include "symbolic/analysis.hpp"
#include "symbolic/schedule/tasks.hpp"

namespace corbel::test {
namespace {

using namespace schedule;

/// Only what a schedule reads: the tree, and each front's pivots and update rows.
Structure chain_of_fronts(const std::vector<std::pair<Index, Index>>& sizes, bool symmetric) {
  Structure structure;
  structure.symmetric = symmetric;
  for (const auto& [pivots, updates] : sizes) {
    const Index f = structure.fronts();
    structure.parent.push_back(f + 1 < std::ssize(sizes) ? f + 1 : none);
    structure.pivot_starts.push_back(structure.n += pivots);
    structure.update_starts.push_back(structure.update_starts.back() + updates);
  }
  return structure;
}

/// Calls `body(structure, scalar_bytes)` on bushy trees and on fronts of up to 45 block columns.
template <class Body>
void for_each_tree(Body body) {
  for (const bool symmetric : {true, false}) {
    const auto analysed = [&](const Pattern& pattern) {
      return analyse_pattern(pattern, {.symmetric = symmetric, .device = Device::gpu}).structure;
    };
    const Structure trees[] = {
        analysed(grid_pattern(14, 13, 12)), analysed(grid_pattern(60, 50)),
        analysed(random_pattern(900, 2, 1)),
        chain_of_fronts(
            {{1, 64}, {0, 200}, {1025, 1300}, {1281, 65}, {64, 1}, {1471, 129}, {2880, 0}},
            symmetric)};
    for (const Structure& structure : trees) {
      for (const int scalar_bytes : {4, 8, 16}) {
        SCOPED_TRACE(testing::Message() << structure.n << " rows, symmetric " << symmetric << ", "
                                        << scalar_bytes << " bytes");
        body(structure, scalar_bytes);
      }
    }
  }
}

/// Runs tasks one by one, and objects to any that comes too early or a second time.
class Replay {
 public:
  Replay(const Structure& structure, const Placement& placement)
      : structure_(structure),
        placement_(placement),
        missing_(structure.fronts()),
        missing_below_(structure.fronts(), 0) {
    for (Index f = 0; f < structure.fronts(); ++f) {
      const Index blocks = blocks_for(structure.pivots(f)) + blocks_for(structure.updates(f));
      missing_[f] = is_small(f) ? 1 : placement.sides * blocks * (blocks + 1) / 2;
      if (structure.parent[f] != none) ++missing_below_[structure.parent[f]];
    }
  }

  void run(const Task& task) {
    ASSERT_EQ(missing_below_[task.front], 0) << "front " << task.front << " before a child";
    ASSERT_EQ(task.kind == TaskKind::small_front, is_small(task.front));
    if (task.kind == TaskKind::small_front) {
      --missing_[task.front];
    } else if (task.kind == TaskKind::diagonal) {
      ASSERT_EQ(task.row, task.column);
      for (int side = 0; side < placement_.sides; ++side) compute(task, side, task.row);
    } else {
      for (Index r = 0; r < task.row_blocks; ++r) compute(task, task.side, task.row + r);
    }
    const Index parent = structure_.parent[task.front];
    if (missing_[task.front] > 0) return;
    EXPECT_TRUE(task.is_final);
    if (parent != none) --missing_below_[parent];
  }

  [[nodiscard]] bool children_are_done(Index f) const { return missing_below_[f] == 0; }
  [[nodiscard]] bool is_complete() const {
    return std::ranges::count(missing_, 0) == structure_.fronts();
  }

 private:
  [[nodiscard]] bool is_small(Index f) const {
    return structure_.pivots(f) + structure_.updates(f) <= small_front_rows;
  }

  /// Block (i, j) needs row i of its side and row j of the other, up to and with the pivot block.
  void compute(const Task& task, int side, Index i) {
    const Index f = task.front;
    const Index j = task.column;
    const Panel& panel = placement_.panels[f];
    const int other = placement_.sides - 1 - side;
    ASSERT_TRUE(j <= i && i < panel.row_blocks() && other >= 0);
    ASSERT_EQ(task.kind, j >= panel.pivot_blocks() ? TaskKind::update
                         : i == j                  ? TaskKind::diagonal
                                                   : TaskKind::below);
    // Each block checks its left neighbour, and so all the rest of its row.
    const Index left = std::min(j, panel.pivot_blocks()) - 1;
    const Index top = task.kind == TaskKind::below ? j : left;
    ASSERT_TRUE((left < 0 || done_.contains({f, side, i, left})) &&
                (top < 0 || done_.contains({f, other, j, top})))
        << "block (" << i << ", " << j << ") of front " << f << " is early";
    ASSERT_TRUE(done_.emplace(f, side, i, j).second);
    --missing_[f];
  }

  const Structure& structure_;
  const Placement& placement_;
  std::vector<Index> missing_;        ///< blocks of each front
  std::vector<Index> missing_below_;  ///< children of each front
  std::set<std::tuple<Index, int, Index, Index>> done_;
};

void expect_legal(const Structure& structure, int scalar_bytes, Index crowd) {
  const Levels levels(structure.parent);
  const Placement placement = place_fronts(structure, levels, scalar_bytes);
  const TaskList list = list_tasks(placement, levels, scalar_bytes, crowd);
  Replay replay(structure, placement);
  Offset next = 0;
  for (const Launch& launch : list.launches) {
    ASSERT_EQ(launch.first_task, next);
    next += launch.tasks;
    ASSERT_LE(next, std::ssize(list.tasks));
    const auto tasks = std::span(list.tasks).subspan(launch.first_task, launch.tasks);
    for (const Task& task : tasks) {
      ASSERT_LE(task.row_blocks, tile_row_blocks(scalar_bytes));
      if (launch.small_rows == 0) continue;
      ASSERT_LE(placement.panels[task.front].rows(), launch.small_rows);
      ASSERT_TRUE(replay.children_are_done(task.front));
    }
    for (const Task& task : tasks) ASSERT_NO_FATAL_FAILURE(replay.run(task));
  }
  EXPECT_EQ(next, std::ssize(list.tasks));
  EXPECT_TRUE(replay.is_complete());
}

TEST(GpuSchedule, ListsEachTileOnceAndAfterAllThatItNeeds) {
  for_each_tree([](const Structure& structure, int scalar_bytes) {
    for (const Index crowd : {2, default_crowd}) expect_legal(structure, scalar_bytes, crowd);
  });
}

/// Starts and sizes.
using Extents = std::vector<std::pair<Offset, Offset>>;

void expect_disjoint_within(Extents extents, Offset size) {
  std::ranges::sort(extents);
  Offset end = 0;
  for (const auto& [start, length] : extents) {
    if (length == 0) continue;
    ASSERT_GE(start, end);
    end = start + length;
  }
  EXPECT_LE(end, size);
}

TEST(GpuSchedule, NoTwoColumnsOfTheFactorsOverlap) {
  for_each_tree([](const Structure& structure, int scalar_bytes) {
    const Placement placement = place_fronts(structure, Levels(structure.parent), scalar_bytes);
    Extents extents;
    for (Index f = 0; f < structure.fronts(); ++f) {
      const Panel& panel = placement.panels[f];
      for (Index j = 0; j < structure.pivots(f); ++j) {
        const Index block = j / block_size;
        const Offset shift = Offset{j % block_size} * panel.stride(block);
        extents.emplace_back(panel.tile(block, block) + shift,
                             structure.pivots(f) - block * block_size);
        extents.emplace_back(panel.tile(panel.pivot_blocks(), block) + shift, structure.updates(f));
      }
    }
    expect_disjoint_within(extents, placement.side_size);
  });
}

TEST(GpuSchedule, NoTwoLiveUpdateBlocksOverlap) {
  for_each_tree([](const Structure& structure, int scalar_bytes) {
    const Levels levels(structure.parent);
    for (const Offset unshared : {Offset{0}, std::numeric_limits<Offset>::max()}) {
      const Placement placement = place_fronts(structure, levels, scalar_bytes, unshared);
      ASSERT_EQ(placement.arena_is_reused, unshared == 0);
      // A level is written while the one before is read. Without reuse, no level waits for another.
      const Index window = placement.arena_is_reused ? 2 : levels.count();
      for (Index first = 0; first + window <= levels.count(); ++first) {
        Extents extents;
        for (Index level = first; level < first + window; ++level) {
          for (const Index f : levels[level]) {
            const Offset q = structure.updates(f);
            extents.emplace_back(placement.update_blocks[f], placement.sides * q * (q + 1) / 2);
          }
        }
        expect_disjoint_within(extents, placement.arena_size);
      }
    }
  });
}

}  // namespace
}  // namespace corbel::test
