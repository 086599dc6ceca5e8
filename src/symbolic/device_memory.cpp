#include "symbolic/device_memory.hpp"

#include "symbolic/schedule/descriptors.hpp"
#include "symbolic/schedule/sweep.hpp"

namespace corbel {

Offset predict_gpu_factor_bytes(const Structure& structure, int scalar_bytes) {
  using namespace schedule;
  const Placement placement = place_fronts(structure, Levels(structure.parent), scalar_bytes);
  Offset tiles = 0;
  for (const Panel& panel : placement.panels) tiles += triangle_size(panel.row_blocks());
  const Offset tasks = placement.sides * tiles / tile_row_blocks(scalar_bytes);
  const Offset updates = structure.update_starts.back();
  const Offset rows = structure.n + updates;

  // The sweeps of one vector work in the arena.
  const Offset scalars =
      placement.sides * placement.side_size + std::max(placement.arena_size, rows) + structure.n;
  constexpr Offset front_bytes = sizeof(FrontDescriptor) + sizeof(ChildLink) + sizeof(SweepFront);
  constexpr Offset index_bytes = sizeof(Index);
  return scalars * scalar_bytes + structure.fronts() * front_bytes + tasks * Offset{sizeof(Task)} +
         std::ssize(structure.entries) * Offset{sizeof(FrontEntry)} +
         (updates + 3 * rows) * index_bytes;
}

}  // namespace corbel
