#include "numeric/cuda/solve/sweeps.hpp"

#include <numeric>

#include "core/parallel.hpp"

namespace corbel::cuda {

Elimination planned_elimination(const Structure& structure, Array<schedule::Panel> panels,
                                int threads) {
  constexpr Offset front_grain = 4096;
  Elimination::Side side{
      Array<Index>(structure.pivot_starts.back() + structure.update_starts.back()),
      Array<Index>(structure.update_starts.back())};
  parallel_for(threads, structure.fronts(), front_grain, [&](Index f) {
    Index* rows = side.positions.data() + structure.pivot_starts[f] + structure.update_starts[f];
    std::iota(rows, rows + structure.pivots(f), structure.pivot_starts[f]);
    std::ranges::copy(structure.update_rows(f), rows + structure.pivots(f));
    std::ranges::copy(structure.rows_in_parent(f),
                      side.rows_in_parent.data() + structure.update_starts[f]);
  });
  Elimination elimination{std::move(panels), structure.parent, {}, {}};
  elimination.sides.push_back(std::move(side));
  return elimination;
}

void Sweeps::plan(const Elimination& elimination) {
  const schedule::SweepSchedule sweeps = schedule::schedule_sweeps(
      elimination.panels, elimination.parent, elimination.sign_blocks, crowd_);
  low_fronts_.assign(sweeps.low_fronts);
  forward_.assign(sweeps.forward);
  backward_.assign(sweeps.backward);
  sides_ = static_cast<int>(elimination.sides.size());
  for (int s = 0; s < sides_; ++s) {
    const Elimination::Side& side = elimination.sides[s];
    const schedule::InboxMaps inboxes = schedule::map_inboxes(
        sweeps.fronts, elimination.parent, side.rows_in_parent, context_.threads());
    maps_[s].positions.assign(side.positions);
    maps_[s].ends.assign(inboxes.ends);
    maps_[s].slots.assign(inboxes.slots);
  }
  low_front_count_ = static_cast<Index>(sweeps.low_fronts.size());
  forward_tasks_ = static_cast<Index>(sweeps.forward.size());
  backward_tasks_ = static_cast<Index>(sweeps.backward.size());
  pivots_ = sweeps.pivots;
  inbox_size_ = sweeps.inbox_size;
}

}  // namespace corbel::cuda
