#include "numeric/cpu/footprint.hpp"

#include "numeric/cpu/executor.hpp"
#include "numeric/cpu/panel.hpp"

namespace corbel::cpu {

Footprint measure_footprint(const Structure& structure, const Schedule& schedule) {
  const bool symmetric = structure.symmetric;
  Footprint footprint{std::vector<Footprint::Lane>(schedule.lanes),
                      lay_out_blocks(structure, schedule, [&](Index updates) {
                        return UpdateBlock<double>{nullptr, updates, symmetric}.start(updates);
                      })};
  for (Index stage = 0; stage < schedule.stages(); ++stage) {
    for (int k = 0; k < schedule.jobs(stage); ++k) {
      Footprint::Lane& lane = footprint.lanes[k];
      for (const Index f : schedule.job(stage, k)) {
        const Index pivots = structure.pivots(f);
        const Index order = pivots + structure.updates(f);
        lane.factors += front_values(order, pivots, symmetric);
        lane.positions += Offset{pivots} * (symmetric ? 1 : 2);
        lane.workspace = std::max(lane.workspace, panel_workspace(order, pivots, symmetric));
      }
    }
  }
  return footprint;
}

distribution::SubtreeBytes predict_subtree_bytes(const Structure& structure, int scalar_bytes,
                                                 int threads) {
  const Footprint footprint = measure_footprint(structure, make_schedule(structure, threads));
  Offset kept = structure.fronts() * Offset{sizeof(Front<double>)};
  Offset passing = footprint.updates.size * scalar_bytes;
  for (const Footprint::Lane& lane : footprint.lanes) {
    kept += lane.factors * scalar_bytes + lane.positions * Offset{sizeof(Index)};
    passing += lane.workspace * scalar_bytes;
  }
  return {kept + passing, kept};
}

Offset predict_factor_bytes(const Structure& structure, int scalar_bytes, int threads) {
  return predict_subtree_bytes(structure, scalar_bytes, threads).peak;
}

}  // namespace corbel::cpu
