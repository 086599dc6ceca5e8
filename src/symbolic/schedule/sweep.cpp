#include "symbolic/schedule/sweep.hpp"

#include <numeric>

#include "core/parallel.hpp"
#include "symbolic/schedule/levels.hpp"

namespace corbel::schedule {
namespace {

/// A warp takes a front's rows 32 at a time, and a launch lasts as long as its slowest warp.
constexpr Index most_warp_steps = 6;

constexpr Offset front_grain = 2048;

void lay_out(std::span<const Panel> panels, std::span<const Index> parent,
             std::span<const Index> sign_blocks, SweepSchedule& result) {
  Array<Offset> inbox_sizes(panels.size(), 0);
  result.fronts.resize(panels.size());
  Offset rows = 0;
  Index blocks = 0;
  for (std::size_t f = 0; f < panels.size(); ++f) {
    result.fronts[f] = {panels[f], rows,          result.inbox_size,
                        none,      result.pivots, sign_blocks.empty() ? blocks : sign_blocks[f]};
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

Index warp_steps(const Panel& panel) {
  return (panel.updates + warp_front_pivots - 1) / warp_front_pivots;
}

/// Lists the low fronts by height, and within one by size, so that the warps of a thread block
/// finish together. Returns which fronts they are.
std::vector<bool> list_low_fronts(std::span<const Index> parent, Index crowd,
                                  SweepSchedule& result) {
  const auto count = static_cast<Index>(parent.size());
  const Index too_high = count;
  Array<Index> height(count, 0);
  std::vector<Index> population;
  for (Index f = 0; f < count; ++f) {
    const Panel& panel = result.fronts[f].panel;
    if (panel.pivots > warp_front_pivots || warp_steps(panel) > most_warp_steps)
      height[f] = too_high;
    if (height[f] == std::ssize(population)) population.push_back(0);
    if (height[f] != too_high) ++population[height[f]];
    if (parent[f] != none)
      height[parent[f]] = std::max(height[parent[f]], std::min(height[f] + 1, too_high));
  }
  const auto low_heights =
      std::ranges::find_if(population, [&](Index n) { return n < crowd; }) - population.begin();

  std::vector<bool> is_low(count);
  const auto key = [&](Index f) {
    return height[f] * (most_warp_steps + 1) + most_warp_steps - warp_steps(result.fronts[f].panel);
  };
  std::vector<Index> next(low_heights * (most_warp_steps + 1) + 1, 0);
  for (Index f = 0; f < count; ++f) {
    is_low[f] = height[f] < low_heights;
    if (is_low[f]) ++next[key(f) + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  result.low_fronts.resize(next.back());
  for (Index f = 0; f < count; ++f) {
    if (is_low[f]) result.low_fronts[next[key(f)]++] = result.fronts[f];
  }
  return is_low;
}

/// Adds a level's tasks to `forward`, and those that go back as well to `backward`. The longest
/// chains of pivot blocks start first.
void add_level(std::vector<SweepFront> level, SweepSchedule& result) {
  const auto chain = [](const SweepFront& front) { return front.panel.pivot_blocks(); };
  std::ranges::stable_sort(level, std::greater{}, chain);
  for (Index block = 0; !level.empty() && block < chain(level.front()); ++block) {
    for (const SweepFront& front : level) {
      if (block >= chain(front)) break;
      result.forward.push_back({front, block});
      result.backward.push_back({front, block});
    }
  }
  for (const SweepFront& front : level) {
    for (Index block = chain(front); block < front.panel.row_blocks(); ++block) {
      result.forward.push_back({front, block});
    }
  }
}

}  // namespace

SweepSchedule schedule_sweeps(std::span<const Panel> panels, std::span<const Index> parent,
                              std::span<const Index> sign_blocks, Index crowd) {
  SweepSchedule result;
  lay_out(panels, parent, sign_blocks, result);
  const std::vector<bool> is_low = list_low_fronts(parent, crowd, result);
  const Levels levels(parent);
  for (Index level = 0; level < levels.count(); ++level) {
    std::vector<SweepFront> fronts;
    for (const Index f : levels[level]) {
      if (!is_low[f]) fronts.push_back(result.fronts[f]);
    }
    add_level(std::move(fronts), result);
  }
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
