// Solves with the block A₁₁ that a border leaves, refined and checked against A.
#pragma once

#include "solver/engine.hpp"
#include "solver/refinement.hpp"

namespace corbel {

/// Finds x₁ and b₂ in op(A) [x₁; x₂] = [b₁; b₂], given b₁ and x₂. Its views are of the workbench's
/// scratch, and last until the ladder climbs.
template <class T>
class InteriorSolve {
 public:
  /// Both b and x start as zeros.
  InteriorSolve(Engine<T>& engine, Operation operation, Offset columns);

  /// Each takes or fills an array of the caller's. The part is that of the border's rows.
  void set_b(DenseView<const T> b);
  void set_x_part(DenseView<const T> x2);
  void get_x(DenseView<T> x);

  /// Returns the largest backward error, after at least this many steps of refinement. With none
  /// asked for and no check, it is 0. `first_column` is for messages.
  double run(int least_refinement_steps, Offset first_column);
  /// Adds the errors and the steps to the report.
  void publish() const;

  /// Copies b₂ to Workbench::border_part, or subtracts it from that, and returns that.
  DenseView<T> b_part(bool subtracts = false);
  void clear_b_part();

 private:
  void improve();

  Engine<T>& engine_;
  Workbench<T>& workbench_;
  Executor<T>& executor_;
  const Index* border_;
  DenseView<T> b_;
  Iterate<T> iterate_;
  int steps_ = 0;
};

}  // namespace corbel
