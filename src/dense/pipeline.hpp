// The shape that the algorithms share: steps of a few columns, each prepared one step ahead.
#pragma once

#include <functional>
#include <initializer_list>
#include <vector>

#include "dense/mesh.hpp"

namespace corbel::cyclic {

/// Some consecutive columns.
struct Step {
  Index first = 0;
  Index width = 0;
  int slot = 0;  ///< 0 and 1 by turns: two steps are alive at a time

  [[nodiscard]] Index end() const { return first + width; }
};

enum class Direction { forward, backward };

/// Cuts [0, count) so that each step has one owner on each of `axes`.
std::vector<Step> cut(Index count, Index widest, std::initializer_list<Axis> axes,
                      Direction direction = Direction::forward);
/// Steps across an operand that is only read, whose panels have `length` rows. They follow its
/// blocks, unless those are narrow.
std::vector<Step> cut_operand(Mesh& mesh, const Axis& axis, Index length,
                              Direction direction = Direction::forward);

/// The stages of a step, in order. All but the last work on the panel queue, and may be left out.
struct Stages {
  /// Makes the step's panels, and starts to send them.
  std::function<void(Step)> prepare{};
  /// Waits for them.
  std::function<void(Step)> receive{};
  /// Updates what the next step's `prepare` reads. After the last step, `next` has no width.
  std::function<void(Step, Step next)> update_next{};
  /// Updates everything else, on the main queue, beside the next step's `prepare` and `receive`.
  std::function<void(Step, Step next)> update_rest{};
};

void run_pipeline(Mesh& mesh, const std::vector<Step>& steps, const Stages& stages);

/// The widest step of a factorization that brings each panel to one rank. The panel must not
/// outweigh that rank's share of the matrix, however tall and thin that is.
Index gathered_width(Mesh& mesh, const Matrix& a);
/// Calls `work` on the rank that holds the first entry of `panel`, with all of it, and deals the
/// result back. The panel's columns have one owner.
void on_gathered(Mesh& mesh, Queue& queue, const Matrix& panel,
                 const std::function<void(Block)>& work);
/// The rank of the communicator that holds entry (0, 0).
inline int first_owner(const Matrix& a) {
  return a.rows.source * a.rows.step + a.columns.source * a.columns.step;
}

/// Calls `work` with A or, if A is large and its blocks would make narrow steps, with a copy in
/// better blocks, whose diagonals `where` are then written back.
void in_wide_blocks(Mesh& mesh, const Matrix& a, Diagonals where,
                    const std::function<void(const Matrix&)>& work);

}  // namespace corbel::cyclic
