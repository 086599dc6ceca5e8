// Where each front's factors and update block lie in a GPU's memory.
#pragma once

#include "symbolic/schedule/levels.hpp"
#include "symbolic/schedule/panel.hpp"
#include "symbolic/structure.hpp"

namespace corbel::schedule {

/// A front of at most this many rows is factored whole in one block's shared memory.
inline constexpr Index small_front_rows = 64;

/// Offsets and sizes count scalars.
struct Placement {
  int sides = 1;
  Array<Panel> panels;
  Offset side_size = 0;

  Array<Offset> update_blocks;  ///< front -> its place in the arena
  Offset arena_size = 0;
  /// Whether levels take turns at the arena's two ends. Then a level may store its update blocks
  /// only when the level before it is done.
  bool arena_is_reused = false;
};

/// Update blocks each keep their own space if together they take no more than this, which spares
/// small problems the waits between levels.
inline constexpr Offset default_unshared_arena_bytes = Offset{64} << 20;

/// A front's panel, at `free` or just after it.
Panel place_panel(Index pivots, Index updates, int scalar_bytes, Offset free);

/// Fills in the arena's part of a placement, for update blocks of these sizes.
void place_update_blocks(std::span<const Offset> sizes, const Levels& levels, Offset unshared_size,
                         Placement& placement);

Placement place_fronts(const Structure& structure, const Levels& levels, int scalar_bytes,
                       Offset unshared_arena_bytes = default_unshared_arena_bytes);

}  // namespace corbel::schedule
