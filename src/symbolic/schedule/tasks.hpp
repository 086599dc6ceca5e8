// The tasks of a GPU factorization, in the order in which thread blocks take them.
#pragma once

#include <cstdint>
#include <vector>

#include "symbolic/schedule/placement.hpp"

namespace corbel::schedule {

enum class TaskKind : std::uint8_t {
  small_front,  ///< a whole front
  diagonal,     ///< the pivot block of a block column
  below,        ///< a tile under a pivot block
  update,       ///< a tile of the update block
};

/// A tile is `row_blocks` row blocks from `row`, by the block column `column`.
struct Task {
  Index front = 0;
  std::uint16_t row = 0;
  std::uint16_t column = 0;
  TaskKind kind = TaskKind::small_front;
  std::uint8_t side = 0;
  std::uint8_t row_blocks = 1;
  /// A front is done when these tasks of it are: they depend on all its others.
  bool is_final = false;
};

/// Consecutive tasks that one kernel runs.
struct Launch {
  Offset first_task = 0;
  Offset tasks = 0;
  /// Zero for the general kernel, whose tasks wait for one another. Otherwise the tasks are small
  /// fronts of at most this many rows, which depend on earlier launches alone.
  Index small_rows = 0;
};

/// Every task comes after all that it waits for.
struct TaskList {
  std::vector<Task> tasks;
  std::vector<Launch> launches;
};

/// Row blocks in a full tile: as many as fit the registers of a thread block.
constexpr int tile_row_blocks(int scalar_bytes) { return scalar_bytes <= 8 ? 2 : 1; }

/// Small fronts get a launch of their own, at a far higher occupancy, when a level has this many.
inline constexpr Index default_crowd = 768;

TaskList list_tasks(const Placement& placement, const Levels& levels, int scalar_bytes,
                    Index crowd = default_crowd);

}  // namespace corbel::schedule
