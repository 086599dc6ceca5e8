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

void place_panels(const Structure& structure, int scalar_bytes, Placement& placement) {
  placement.panels.resize(structure.fronts());
  Offset end = 0;
  for (Index f = 0; f < structure.fronts(); ++f) {
    const Index pivots = structure.pivots(f);
    const Index updates = structure.updates(f);
    const Index unit = alignment(pivots + updates, scalar_bytes);
    const Index update_row = round_up(pivots, unit);
    placement.panels[f] = {round_up<Offset>(end, unit), pivots, updates, update_row,
                           update_row + round_up(updates, unit)};
    end = placement.panels[f].end();
  }
  placement.side_size = round_up<Offset>(end, block_size);
}

void place_update_blocks(const Structure& structure, const Levels& levels, Offset unshared_size,
                         Placement& placement) {
  const auto size_of = [&](Index f) {
    return placement.sides * triangle_size(structure.updates(f));
  };
  std::vector<Offset> level_sizes(levels.count(), 0);
  Offset largest_pair = 0;
  for (Index level = 0; level < levels.count(); ++level) {
    for (const Index f : levels[level]) level_sizes[level] += size_of(f);
    const Offset below = level > 0 ? level_sizes[level - 1] : 0;
    largest_pair = std::max(largest_pair, level_sizes[level] + below);
  }
  const Offset total = std::accumulate(level_sizes.begin(), level_sizes.end(), Offset{0});
  placement.arena_is_reused = total > unshared_size;
  placement.arena_size = placement.arena_is_reused ? largest_pair : total;

  placement.update_blocks.resize(structure.fronts());
  Offset next = 0;
  for (Index level = 0; level < levels.count(); ++level) {
    if (placement.arena_is_reused) next = level % 2 == 0 ? 0 : largest_pair - level_sizes[level];
    for (const Index f : levels[level]) {
      placement.update_blocks[f] = next;
      next += size_of(f);
    }
  }
}

}  // namespace

Placement place_fronts(const Structure& structure, const Levels& levels, int scalar_bytes,
                       Offset unshared_arena_bytes) {
  Placement placement;
  placement.sides = structure.symmetric ? 1 : 2;
  place_panels(structure, scalar_bytes, placement);
  place_update_blocks(structure, levels, unshared_arena_bytes / scalar_bytes, placement);
  return placement;
}

}  // namespace corbel::schedule
