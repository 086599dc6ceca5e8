#include "symbolic/schedule/placement.hpp"

#include <numeric>
#include <vector>

namespace corbel::schedule {
namespace {

/// Tiles are copied 16 bytes at a time. Columns of tall fronts also start on a cache line, where
/// the padding costs little.
Index alignment(Index rows, int scalar_bytes) {
  constexpr Index tall_front_rows = 512;
  if (rows <= small_front_rows) return 1;
  return (rows < tall_front_rows ? 16 : 128) / scalar_bytes;
}

}  // namespace

Panel place_panel(Index pivots, Index updates, int scalar_bytes, Offset free) {
  const Index unit = alignment(pivots + updates, scalar_bytes);
  const Index update_row = round_up(pivots, unit);
  return {round_up<Offset>(free, unit), pivots, updates, update_row,
          update_row + round_up(updates, unit)};
}

void place_update_blocks(std::span<const Offset> sizes, const Levels& levels, Offset unshared_size,
                         Placement& placement) {
  std::vector<Offset> level_sizes(levels.count(), 0);
  Offset largest_pair = 0;
  for (Index level = 0; level < levels.count(); ++level) {
    for (const Index f : levels[level]) level_sizes[level] += sizes[f];
    const Offset below = level > 0 ? level_sizes[level - 1] : 0;
    largest_pair = std::max(largest_pair, level_sizes[level] + below);
  }
  const Offset total = std::accumulate(level_sizes.begin(), level_sizes.end(), Offset{0});
  placement.arena_is_reused = total > unshared_size;
  placement.arena_size = placement.arena_is_reused ? largest_pair : total;

  placement.update_blocks.resize(sizes.size());
  Offset next = 0;
  for (Index level = 0; level < levels.count(); ++level) {
    if (placement.arena_is_reused) next = level % 2 == 0 ? 0 : largest_pair - level_sizes[level];
    for (const Index f : levels[level]) {
      placement.update_blocks[f] = next;
      next += sizes[f];
    }
  }
}

Placement place_fronts(const Structure& structure, const Levels& levels, int scalar_bytes,
                       Offset unshared_arena_bytes) {
  Placement placement;
  placement.sides = structure.symmetric ? 1 : 2;
  placement.panels.resize(structure.fronts());
  Array<Offset> block_sizes(structure.fronts());
  Offset end = 0;
  for (Index f = 0; f < structure.fronts(); ++f) {
    placement.panels[f] = place_panel(structure.pivots(f), structure.updates(f), scalar_bytes, end);
    end = placement.panels[f].end();
    block_sizes[f] = placement.sides * triangle_size(structure.updates(f));
  }
  placement.side_size = round_up<Offset>(end, block_size);
  place_update_blocks(block_sizes, levels, unshared_arena_bytes / scalar_bytes, placement);
  return placement;
}

}  // namespace corbel::schedule
