#include "numeric/cuda/hybrid/slice_sweeps.hpp"

#include <corbel/error.hpp>

#include <numeric>

#include "symbolic/schedule/placement.hpp"

namespace corbel::cuda {

Elimination slice_elimination(const Structure& structure, const schedule::Slice& slice,
                              int scalar_bytes) {
  Elimination elimination;
  auto& [positions, rows_in_parent] = elimination.sides.emplace_back();
  const Index sum = slice.end_front - slice.first_front;
  /// Where the rows that leave are in `rows_in_parent`, which has their positions at first.
  std::vector<Offset> leaving;
  Offset end = 0;
  for (Index f = slice.first_front; f < slice.end_front; ++f) {
    const schedule::Piece piece(structure, slice, f);
    elimination.panels.push_back(
        schedule::place_panel(piece.pivots, piece.updates, scalar_bytes, end));
    end = elimination.panels.back().end();
    for (Index k = 0; k < piece.pivots + piece.deferred; ++k) {
      positions.push_back(piece.first_position + k);
    }
    const std::span<const Index> updates = structure.update_rows(f);
    positions.insert(positions.end(), updates.begin(), updates.end());
    if (piece.is_root) {
      elimination.parent.push_back(piece.updates > 0 ? sum : none);
      for (Index k = 0; k < piece.updates; ++k) leaving.push_back(std::ssize(rows_in_parent) + k);
      rows_in_parent.insert(rows_in_parent.end(), positions.end() - piece.updates, positions.end());
    } else {
      elimination.parent.push_back(structure.parent[f] - slice.first_front);
      const std::span<const Index> rows = structure.rows_in_parent(f);
      rows_in_parent.insert(rows_in_parent.end(), rows.begin(), rows.end());
    }
  }
  if (leaving.empty()) return elimination;

  std::vector<Index> border(leaving.size());
  std::ranges::transform(leaving, border.begin(),
                         [&](Offset k) { return elimination.sides[0].rows_in_parent[k]; });
  std::ranges::sort(border);
  border.erase(std::unique(border.begin(), border.end()), border.end());
  for (const Offset k : leaving) {
    rows_in_parent[k] =
        static_cast<Index>(std::ranges::lower_bound(border, rows_in_parent[k]) - border.begin());
  }
  const auto order = static_cast<Index>(border.size());
  elimination.panels.push_back(schedule::place_panel(0, order, scalar_bytes, 0));
  elimination.parent.push_back(none);
  positions.insert(positions.end(), border.begin(), border.end());
  rows_in_parent.resize(rows_in_parent.size() + order, none);
  return elimination;
}

SliceSweeps::SliceSweeps(const Structure& structure, const schedule::Slice& slice,
                         int scalar_bytes) {
  const Elimination elimination = slice_elimination(structure, slice, scalar_bytes);
  const Elimination::Side& side = elimination.sides.front();
  const schedule::SweepSchedule sweeps = schedule::schedule_sweeps(
      elimination.panels, elimination.parent, {}, schedule::default_sweep_crowd);
  const schedule::InboxMaps inboxes =
      schedule::map_inboxes(sweeps.fronts, elimination.parent, side.rows_in_parent, 1);
  packet.reserve(slice.sizes.tables);
  low_fronts = packet.add(sweeps.low_fronts);
  forward = packet.add(sweeps.forward);
  backward = packet.add(sweeps.backward);
  positions = packet.add(side.positions);
  ends = packet.add(inboxes.ends);
  slots = packet.add(inboxes.slots);
  if (packet.size() > slice.sizes.tables) {
    throw DeviceError("a slice of the sweeps outgrew its plan; this is a fault in Corbel");
  }
  low_front_count = static_cast<Index>(sweeps.low_fronts.size());
  forward_tasks = static_cast<Index>(sweeps.forward.size());
  backward_tasks = static_cast<Index>(sweeps.backward.size());
  inbox_size = sweeps.inbox_size;
}

}  // namespace corbel::cuda
