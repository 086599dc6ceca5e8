// The sweeps over one slice. To them it is a subtree with a border: going forward it adds to the
// rows of x that later slices eliminate, and going back it reads them. So x is all that they share.
#pragma once

#include "numeric/cuda/hybrid/packet.hpp"
#include "numeric/cuda/solve/sweeps.hpp"
#include "symbolic/schedule/slices.hpp"

namespace corbel::cuda {

/// The slice's pieces and, if any update rows leave it, one more front that sums those.
Elimination slice_elimination(const Structure& structure, const schedule::Slice& slice,
                              int scalar_bytes);

struct SliceSweeps {
  SliceSweeps(const Structure& structure, const schedule::Slice& slice, int scalar_bytes);

  /// Fills in the schedule and the maps, from a copy of the packet on the device.
  template <class T>
  void point(Direction direction, std::byte* tables, SweepArguments<T>& arguments) const {
    const bool is_forward = direction == Direction::forward;
    arguments.low_fronts = low_fronts.in(tables);
    arguments.low_front_count = low_front_count;
    arguments.tasks = (is_forward ? forward : backward).in(tables);
    arguments.task_count = is_forward ? forward_tasks : backward_tasks;
    arguments.positions = positions.in(tables);
    arguments.inbox_ends = ends.in(tables);
    arguments.inbox_slots = slots.in(tables);
  }

  /// Empty once it has been put in the slice's image.
  Packet packet;
  Packed<schedule::SweepFront> low_fronts;
  Packed<schedule::SweepTask> forward;
  Packed<schedule::SweepTask> backward;
  Packed<Index> positions;
  Packed<Index> ends;
  Packed<Index> slots;

  Index low_front_count = 0;
  Index forward_tasks = 0;
  Index backward_tasks = 0;
  Offset inbox_size = 0;
};

}  // namespace corbel::cuda
