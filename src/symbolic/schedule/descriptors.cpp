#include "symbolic/schedule/descriptors.hpp"

#include "core/parallel.hpp"

namespace corbel::schedule {
namespace {

/// Fronts that are worth a thread's turn.
constexpr Offset front_grain = 4096;

void lay_out(const Structure& structure, const Placement& placement, Descriptors& result) {
  result.fronts.resize(structure.fronts());
  result.children.resize(structure.child_list.size());
  Offset splits = 0;
  for (Index f = 0; f < structure.fronts(); ++f) {
    const Panel& panel = placement.panels[f];
    const Index first_pivot = structure.pivot_starts[f];
    FrontDescriptor& front = result.fronts[f];
    front = {.panel = panel,
             .update_block = placement.update_blocks[f],
             .progress = result.progress_counters,
             .first_pivot = first_pivot,
             .first_block = static_cast<Index>(result.entry_starts.size()),
             .entry_blocks = blocks_for(structure.entry_end(f) - first_pivot),
             .first_child = structure.child_starts[f],
             .children = static_cast<Index>(structure.children(f).size()),
             .parent = structure.parent[f]};
    for (Index k = 0; k < front.entry_blocks; ++k) {
      result.entry_starts.push_back(structure.entry_starts[first_pivot + k * block_size]);
    }
    const bool tiled = panel.rows() > small_front_rows;
    if (tiled) result.progress_counters += Offset{placement.sides} * panel.row_blocks();
    ChildLink* link = result.children.data() + front.first_child;
    for (const Index child : structure.children(f)) {
      *link++ = {placement.update_blocks[child], structure.update_starts[child], splits,
                 structure.updates(child)};
      if (tiled) splits += panel.row_blocks() + 1;
    }
  }
  result.entry_starts.push_back(structure.entry_starts.back());
  result.splits.resize(splits);
}

void split_children(const Structure& structure, Index f, Descriptors& result) {
  const FrontDescriptor& front = result.fronts[f];
  if (front.panel.rows() <= small_front_rows) return;
  for (Index link = front.first_child; link < front.first_child + front.children; ++link) {
    const std::span<const Index> rows = structure.rows_in_parent(structure.child_list[link]);
    Index* splits = result.splits.data() + result.children[link].splits;
    auto row = rows.begin();
    for (Index block = 0; block <= front.panel.row_blocks(); ++block) {
      row = std::lower_bound(row, rows.end(), front.panel.first_row(block));
      splits[block] = static_cast<Index>(row - rows.begin());
    }
  }
}

void count_dependencies(const Levels& levels, const Placement& placement, const TaskList& list,
                        Array<FrontDescriptor>& fronts) {
  Array<Index> final_tasks(fronts.size(), 0);
  for (const Launch& launch : list.launches) {
    if (launch.small_rows > 0) continue;
    for (const Task& task : std::span(list.tasks).subspan(launch.first_task, launch.tasks)) {
      if (task.is_final) ++final_tasks[task.front];
    }
  }
  Index level_before = 0;
  for (Index level = 0; level < levels.count(); ++level) {
    Index this_level = 0;
    for (const Index f : levels[level]) {
      fronts[f].level = level;
      fronts[f].awaited_level = placement.arena_is_reused ? level_before : 0;
      if (fronts[f].parent != none) fronts[fronts[f].parent].awaited_children += final_tasks[f];
      this_level += final_tasks[f];
    }
    level_before = this_level;
  }
}

}  // namespace

Descriptors describe_fronts(const Structure& structure, const Levels& levels,
                            const Placement& placement, const TaskList& list, int threads) {
  Descriptors result;
  lay_out(structure, placement, result);
  parallel_for(threads, structure.fronts(), front_grain,
               [&](Index f) { split_children(structure, f, result); });
  count_dependencies(levels, placement, list, result.fronts);
  return result;
}

}  // namespace corbel::schedule
