// Forward and backward sweeps over factors in a GPU's memory, however they were pivoted.
#pragma once

#include <array>
#include <vector>

#include "numeric/cuda/solve/arguments.hpp"
#include "symbolic/structure.hpp"

namespace corbel::cuda {

/// The fronts as they were eliminated. Parents come after their children.
struct Elimination {
  struct Side {
    Array<Index> positions;       ///< of every row, front after front
    Array<Index> rows_in_parent;  ///< of every update row, likewise
  };

  Array<schedule::Panel> panels;
  Array<Index> parent;
  /// Each front's first block column of signs, if they are not in the order of the fronts.
  Array<Index> sign_blocks;
  /// Two only if rows and columns were delayed apart.
  std::vector<Side> sides;
};

/// The elimination of a structure in which no pivot is delayed.
Elimination planned_elimination(const Structure& structure, Array<schedule::Panel> panels,
                                int threads);

/// Filling a value with this byte marks it as yet to be written.
inline constexpr int unpublished_byte = 0xff;

/// The device's copy of a sweep schedule and its maps.
class Sweeps {
 public:
  /// `crowd` is as for `schedule_sweeps`.
  Sweeps(Context& context, Index crowd) : context_(context), crowd_(crowd) {}

  void plan(const Elimination& elimination);

  /// Readies the workspace for a pair of sweeps, as a forward one does itself.
  template <class T>
  void prepare(Buffer<T>& workspace, int count) {
    const std::size_t size = ticket_elements + (pivots_ + inbox_size_) * count;
    context_.fill(workspace.reserve(size), unpublished_byte, size * sizeof(T));
  }

  template <class T>
  [[nodiscard]] static T* y_in(const Buffer<T>& workspace) {
    return workspace.data() + ticket_elements;
  }

  /// Fills in the schedule and the maps of `side`, and launches. `workspace` carries y from a
  /// forward sweep to the backward one.
  template <class T>
  void run(Direction direction, int side, SweepArguments<T> arguments, Buffer<T>& workspace) {
    const bool forward = direction == Direction::forward;
    const Maps& maps = maps_[std::min(side, sides_ - 1)];
    if (forward) prepare(workspace, arguments.count);
    arguments.low_fronts = low_fronts_.data();
    arguments.low_front_count = low_front_count_;
    arguments.tasks = forward ? forward_.data() : backward_.data();
    arguments.task_count = forward ? forward_tasks_ : backward_tasks_;
    arguments.positions = maps.positions.data();
    arguments.inbox_ends = maps.ends.data();
    arguments.inbox_slots = maps.slots.data();
    arguments.tickets = reinterpret_cast<unsigned*>(workspace.data()) + (forward ? 0 : 2);
    arguments.y = y_in(workspace);
    arguments.inboxes = arguments.y + pivots_ * arguments.count;
    launch_sweep(context_, direction, arguments);
  }

 private:
  /// Two tickets each way, and the rest keep y aligned.
  static constexpr std::size_t ticket_elements = 16;

  struct Maps {
    explicit Maps(Context& context) : positions(context), ends(context), slots(context) {}
    Buffer<Index> positions;
    Buffer<Index> ends;
    Buffer<Index> slots;
  };

  Context& context_;
  Index crowd_;
  Buffer<schedule::SweepFront> low_fronts_{context_};
  Buffer<schedule::SweepTask> forward_{context_};
  Buffer<schedule::SweepTask> backward_{context_};
  std::array<Maps, 2> maps_{Maps(context_), Maps(context_)};
  int sides_ = 1;
  Index low_front_count_ = 0;
  Index forward_tasks_ = 0;
  Index backward_tasks_ = 0;
  Offset pivots_ = 0;
  Offset inbox_size_ = 0;
};

}  // namespace corbel::cuda
