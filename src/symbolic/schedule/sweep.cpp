#include "symbolic/schedule/sweep.hpp"

#include <numeric>

#include "core/parallel.hpp"
#include "symbolic/schedule/levels.hpp"

namespace corbel::schedule {
namespace {

/// A warp is slower over a front than a whole block, but eight times as many run at once. So warps
/// get larger fronts in levels that would keep all blocks busy several times over.
constexpr Index crowded_level = 512;
constexpr Offset warp_front_entries = 768;
constexpr Offset crowded_warp_front_entries = 8192;
/// Narrow fronts cost as much as if they had this many pivots.
constexpr Index least_pivot_cost = 8;

constexpr Offset front_grain = 2048;

void lay_out(std::span<const Panel> panels, std::span<const Index> parent, SweepSchedule& result) {
  Array<Offset> inbox_sizes(panels.size(), 0);
  result.fronts.resize(panels.size());
  Offset rows = 0;
  Index blocks = 0;
  for (std::size_t f = 0; f < panels.size(); ++f) {
    result.fronts[f] = {panels[f], rows, result.inbox_size, none, result.pivots, blocks};
    rows += panels[f].rows();
    result.inbox_size += inbox_sizes[f];
    result.pivots += panels[f].pivots;
    blocks += panels[f].pivot_blocks();
    if (parent[f] != none) inbox_sizes[parent[f]] += panels[f].updates;
  }
  for (std::size_t f = 0; f < panels.size(); ++f) {
    if (parent[f] != none) result.fronts[f].parent_inbox = result.fronts[parent[f]].inbox;
  }
}

/// Adds a level's tasks to `forward`, and those that go back as well to `backward`.
void add_level(std::span<const Panel> panels, std::span<const Index> level, SweepSchedule& result) {
  const Offset limit =
      std::ssize(level) >= crowded_level ? crowded_warp_front_entries : warp_front_entries;
  const auto first_bundled = static_cast<Index>(result.bundles.size());
  std::vector<Index> large;
  for (const Index f : level) {
    const Offset entries = Offset{panels[f].rows()} * std::max(panels[f].pivots, least_pivot_cost);
    const bool for_warp = panels[f].pivots <= warp_front_pivots && entries <= limit;
    (for_warp ? result.bundles : large).push_back(f);
  }
  const auto add_both_ways = [&](SweepTask task) {
    result.forward.push_back(task);
    result.backward.push_back(task);
  };

  std::ranges::stable_sort(large, std::greater{},
                           [&](Index f) { return panels[f].pivot_blocks(); });
  const Index steps = large.empty() ? 0 : panels[large.front()].pivot_blocks();
  for (Index block = 0; block < steps; ++block) {
    for (const Index f : large) {
      if (block >= panels[f].pivot_blocks()) break;
      add_both_ways({f, block, 0});
    }
  }
  const auto end_bundled = static_cast<Index>(result.bundles.size());
  for (Index first = first_bundled; first < end_bundled; first += bundle_size) {
    add_both_ways({first, 0, std::min(bundle_size, end_bundled - first)});
  }
  for (auto f = large.rbegin(); f != large.rend(); ++f) {
    for (Index block = panels[*f].pivot_blocks(); block < panels[*f].row_blocks(); ++block) {
      result.forward.push_back({*f, block, 0});
    }
  }
}

}  // namespace

SweepSchedule schedule_sweeps(std::span<const Panel> panels, std::span<const Index> parent) {
  SweepSchedule result;
  lay_out(panels, parent, result);
  const Levels levels(parent);
  for (Index level = 0; level < levels.count(); ++level) add_level(panels, levels[level], result);
  std::ranges::reverse(result.backward);
  return result;
}

InboxMaps map_inboxes(std::span<const SweepFront> fronts, std::span<const Index> parent,
                      std::span<const Index> rows_in_parent, int threads) {
  const auto count = static_cast<Index>(fronts.size());
  Array<Index> first_child(count, none);
  Array<Index> next_sibling(count);
  for (Index f = count - 1; f >= 0; --f) {
    if (parent[f] != none) next_sibling[f] = std::exchange(first_child[parent[f]], f);
  }

  const Offset rows = count == 0 ? 0 : fronts.back().first_row + fronts.back().panel.rows();
  InboxMaps maps{Array<Index>(rows), Array<Index>(rows)};
  parallel_for(threads, count, front_grain, [&](Index f) {
    // A counting sort of the children's update rows, which leaves `ends` at each row's end.
    const auto for_each_update = [&](auto visit) {
      for (Index c = first_child[f]; c != none; c = next_sibling[c]) {
        const SweepFront& child = fronts[c];
        const Index* targets = rows_in_parent.data() + (child.first_row - child.first_pivot);
        Index* slots = maps.slots.data() + child.first_row + child.panel.pivots;
        for (Index i = 0; i < child.panel.updates; ++i) visit(targets[i], slots[i]);
      }
    };
    const std::span ends(maps.ends.data() + fronts[f].first_row, fronts[f].panel.rows());
    std::ranges::fill(ends, 0);
    for_each_update([&](Index row, Index& /*slot*/) { ++ends[row]; });
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0);
    for_each_update([&](Index row, Index& slot) { slot = ends[row]++; });
    const Index unused = parent[f] == none ? fronts[f].panel.rows() : fronts[f].panel.pivots;
    std::fill_n(maps.slots.data() + fronts[f].first_row, unused, none);
  });
  return maps;
}

}  // namespace corbel::schedule
