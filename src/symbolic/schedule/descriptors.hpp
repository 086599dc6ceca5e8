// What a GPU's factorization tasks read about their front: sizes, children, and what to wait for.
#pragma once

#include "symbolic/schedule/tasks.hpp"

namespace corbel::schedule {

struct FrontDescriptor {
  Panel panel;
  Offset update_block = 0;  ///< in the arena
  Offset progress = 0;      ///< the first of its counters: one for each row block of each side
  Index first_pivot = 0;    ///< a position
  Index first_block = 0;    ///< of its block columns, among those of all fronts
  Index entry_blocks = 0;   ///< how many of its block columns hold entries of A
  Index first_child = 0;    ///< in `Descriptors::children`
  Index children = 0;
  Index parent = none;
  Index level = 0;
  /// The final tasks of its children that announce themselves; others ran in earlier launches.
  Index awaited_children = 0;
  /// Likewise for the level before, which must be done before the update block is stored.
  Index awaited_level = 0;
};

/// A child, as its parent sees it.
struct ChildLink {
  Offset update_block = 0;
  Offset map = 0;     ///< in Structure::update_in_parent
  Offset splits = 0;  ///< in `Descriptors::splits`, if the parent is not a small front
  Index updates = 0;
};

struct Descriptors {
  Array<FrontDescriptor> fronts;
  Array<ChildLink> children;
  /// For each row block of the parent, and one more: the child's first update row in or after it.
  Array<Index> splits;
  /// Block column -> its range in Structure::entries; one more at the end.
  Array<Offset> entry_starts;
  Offset progress_counters = 0;
};

Descriptors describe_fronts(const Structure& structure, const Levels& levels,
                            const Placement& placement, const TaskList& list, int threads);

}  // namespace corbel::schedule
