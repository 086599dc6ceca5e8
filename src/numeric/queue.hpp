// Factorizations and checks that a device runs without the host, and the record that they leave.
#pragma once

#include <corbel/matrix.hpp>

#include <span>

#include "numeric/factors.hpp"

namespace corbel {

/// Of some factorizations and checks: the worst of each figure, wherever it arose.
struct Record {
  Offset factorizations = 0;
  FactorSummary factors{};
  bool has_non_finite_value = false;

  Offset right_hand_sides = 0;
  bool has_non_finite_b = false;
  double backward_error = 0;  ///< this and the next two as in Residual
  double scaled_error = 0;
  double componentwise = 0;
  double x_over_b = 0;  ///< in the scaled norms, with 0/0 as 0
  double r_over_b = 0;
  int refinement_steps = 0;
};

/// Where a check stands in a solve's refinement.
struct CheckStep {
  int step = 0;
  bool is_last = true;
  /// A column whose errors are within this needs no more steps.
  double aim = 0;
};

/// Once each call has been made with operands of the same size, it neither waits nor allocates, and
/// what it enqueues depends on nothing that the host keeps from call to call. So it may be captured
/// in a graph, and replayed.
template <class T>
class Queue {
 public:
  /// As Executor::load. The shift must be the same each time.
  virtual void enqueue_load(const T* values, bool hermitian, std::span<const double> shift) = 0;
  /// As Executor::factor, with local pivoting.
  virtual void enqueue_factor(const FactorRequest& request) = 0;
  /// r = b - op(A) x. The last check of a solve is recorded. The others zero the columns of r that
  /// meet the aim, so that a step of refinement leaves theirs alone.
  virtual void enqueue_check(Operation operation, DenseView<const T> b, DenseView<const T> x,
                             DenseView<T> r, CheckStep step) = 0;
  /// Waits for the stream, and starts a new record.
  virtual Record take_record() = 0;

 protected:
  ~Queue() = default;
};

}  // namespace corbel
