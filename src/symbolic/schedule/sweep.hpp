// The schedule of a GPU's forward and backward sweeps.
//
// Going forward, a front adds up what its children left in its *inbox*, solves for its pivots, and
// leaves the rest in its parent's inbox. An inbox is sorted by the row that each slot belongs to.
#pragma once

#include <span>
#include <vector>

#include "symbolic/schedule/panel.hpp"

namespace corbel::schedule {

struct SweepFront {
  Panel panel;
  Offset first_row = 0;  ///< the rows of all earlier fronts
  Offset inbox = 0;
  Offset parent_inbox = none;
  Index first_pivot = 0;  ///< the pivots of all earlier fronts
  Index first_block = 0;  ///< where its signs are
};

/// One thread block's work: a row block of a front going forward, a block column going back.
struct SweepTask {
  SweepFront front;
  Index block = 0;
};

/// A warp takes a whole front if it has at most this many pivots.
inline constexpr Index warp_front_pivots = 32;

inline constexpr Index default_sweep_crowd = 1024;

/// In each list, everything comes after all that it waits for.
struct SweepSchedule {
  Array<SweepFront> fronts;
  /// Whole subtrees, for warps: before `forward`, and in reverse after `backward`.
  Array<SweepFront> low_fronts;
  std::vector<SweepTask> forward;
  std::vector<SweepTask> backward;
  Index pivots = 0;  ///< of all fronts
  Offset inbox_size = 0;
};

/// The fronts as they were eliminated, delayed pivots included; parents come after their children.
/// `sign_blocks` has each front's first block column of signs, or is empty if they are in order.
/// Warps are slower over a front than thread blocks, but eight times as many run at once, so they
/// take the lowest fronts, as far up as there are `crowd` of one height.
SweepSchedule schedule_sweeps(std::span<const Panel> panels, std::span<const Index> parent,
                              std::span<const Index> sign_blocks, Index crowd);

/// Both arrays are indexed by `first_row` plus a local row.
struct InboxMaps {
  /// The end of a row's slots in its front's inbox; they start where those of the row above end.
  Array<Index> ends;
  /// The slot of an update row in the parent's inbox.
  Array<Index> slots;
};

/// `rows_in_parent` has the parent's local row for each update row, front after front.
InboxMaps map_inboxes(std::span<const SweepFront> fronts, std::span<const Index> parent,
                      std::span<const Index> rows_in_parent, int threads);

}  // namespace corbel::schedule
