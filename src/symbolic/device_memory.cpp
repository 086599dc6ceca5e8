#include "symbolic/device_memory.hpp"

#include "symbolic/schedule/descriptors.hpp"
#include "symbolic/schedule/hybrid_plan.hpp"
#include "symbolic/schedule/sweep.hpp"

namespace corbel {
namespace {

/// Each group of vectors fetches the factors again, which is worth one part in this many of the
/// device's memory.
constexpr Offset vector_share = 16;

}  // namespace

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

Offset smallest_hybrid_bytes(const Structure& structure, int scalar_bytes) {
  return schedule::plan_hybrid(structure, scalar_bytes, 0).device_bytes();
}

HybridBytes predict_hybrid_bytes(const Structure& structure, int scalar_bytes,
                                 Offset device_bytes) {
  const schedule::HybridPlan plan = schedule::plan_hybrid(structure, scalar_bytes, device_bytes);
  return {plan.device_bytes(), plan.host_bytes()};
}

int hybrid_sweep_vectors(Offset vector_bytes, Offset device_bytes) {
  const Offset vectors = device_bytes / vector_share / std::max<Offset>(vector_bytes, 1);
  return static_cast<int>(std::clamp<Offset>(vectors, 1, schedule::most_sweep_vectors));
}

Offset with_sweep_vectors(Offset vector_bytes, Offset factor_bytes) {
  return factor_bytes + std::clamp(factor_bytes / (vector_share - 1) + 1, vector_bytes,
                                   schedule::most_sweep_vectors * vector_bytes);
}

}  // namespace corbel
