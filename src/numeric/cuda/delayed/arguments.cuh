// What the kernel of a factorization with delayed pivots is given, and what it leaves behind.
//
// A front's size is known only when its children are done, so it takes its memory then, from pools
// whose use is counted on the device. Addresses vary from run to run; values do not.
#pragma once

#include "numeric/cuda/context.hpp"
#include "numeric/cuda/factor/arguments.cuh"

namespace corbel::cuda::delayed {

/// Pivots are taken a panel at a time. Each panel is stored, and later solved, as a front.
inline constexpr int panel_width = 32;

/// A front as analysis left it.
struct PlannedFront {
  Offset first_entry = 0;
  Offset end_entry = 0;
  Offset first_update = 0;  ///< in Structure::update_positions
  Index first_pivot = 0;
  Index pivots = 0;
  Index updates = 0;
  Index first_child = 0;
  Index children = 0;
  Index team = none;  ///< if it is large enough to be helped
  bool is_root = false;
};

/// A front as it turns out. Its rows are its own pivots, its children's delayed ones, and its
/// update rows; the first two are the *candidates*.
template <class T>
struct Front {
  /// Column-major; the symmetric methods use its lower triangle.
  T* matrix;
  /// The panel in hand, whose product is still to be subtracted: `left` `right`ᵀ.
  T* left;
  T* right;
  T* columns_in_hand;   ///< two columns
  Index* positions[2];  ///< of its rows and of its columns
  Index stride;         ///< of all of the above
  Index rows;
  Index candidates;
  Index eliminated;

  CORBEL_DEVICE T& operator()(Index i, Index j) const { return matrix[Offset{j} * stride + i]; }
};

/// Columns start on a sector.
CORBEL_ANYWHERE Index front_stride(Index rows) { return schedule::round_up(rows, 8); }

/// The scalars that all of a Front's arrays take. An index is no larger than a scalar.
CORBEL_ANYWHERE Offset front_size(Index rows) {
  return Offset{front_stride(rows)} * (rows + 2 * std::min(rows, Index{panel_width}) + 4);
}

/// Work that any block of a team can do a piece of.
struct Job {
  enum class Kind { clear, add_child, update, stop };
  Kind kind;
  Index child;
  Index first_delayed;  ///< the row that takes the child's first delayed pivot
  Index eliminated;
  int width;
};

/// The blocks that work on one front: its leader, and any helpers that find room on the card.
struct Team {
  Job job;
  int first_piece;  ///< of the job, counted over all jobs
  int published;
  int claimed;
  int finished;
};

struct PanelRecord {
  Offset factors;
  Offset positions;  ///< a list for each side
  Index front;
  Index pivots;
  Index rows;
};

/// What has been asked of each pool. Asking for too much sets `overflow`, and ends the attempt.
struct Demand {
  unsigned long long factors;  ///< of each side
  unsigned long long positions;
  unsigned long long workspace;  ///< the most that a level and the one before it asked for
  unsigned panels;
  Index postponed;    ///< candidates that were left with the border
  unsigned overflow;  ///< one more than the level
};

struct LevelCounters {
  unsigned long long workspace;
  unsigned ticket;
};

template <class T>
struct Arguments {
  const PlannedFront* planned{};
  const Index* children{};
  const Index* update_positions{};
  const Index* rows_in_parent{};
  const FrontEntry* entries{};
  const T* values{};
  PivotRule<T> rule{};

  FactorOutput<T> output{};
  PanelRecord* panels{};
  Index* positions{};
  Offset position_capacity{};
  /// Levels take turns at its two ends.
  T* workspace{};
  Offset workspace_capacity{};
  /// For the update block of a border, packed as symbolic/schedule/panel.hpp says.
  T* border_block{};
  bool delays_past_border{};
  Index postponed_capacity{};

  Front<T>* fronts{};
  Team* teams{};
  Demand* demand{};

  /// One level: a front for each ticket, first the leaders' and then the helpers'.
  const Index* tickets{};
  Index leaders{};
  Index blocks{};
  Index level{};
  LevelCounters* counters{};  ///< of this level; those of the level before precede them
  void* spill{};
};

template <class T>
void launch_level(Context& context, Arguments<T> arguments, Buffer<std::byte>& spill);

}  // namespace corbel::cuda::delayed
