// The host's side of one member's test for singularity: the decisions of solver/singularity.cpp,
// taken a step at a time, since all members iterate together.
#pragma once

#include <algorithm>
#include <cmath>

#include "numeric/cuda/batch/arguments.hpp"

namespace corbel::cuda::batch {

class Probing {
 public:
  /// `left` and `right` are the vectors of inverse iteration, each after its normalization.
  Probing(const Column& left, const Column& right, double perturbation)
      : singular_value_(left.length / right.length / right.scaled_x),
        goal_(probe_goal(singular_value_, perturbation)) {}

  /// Takes z after a step of refinement of B z = 0. Returns `doubtful` to ask for another.
  Verdict take(const Column& z, double threshold) {
    const bool has_stalled = z.solves > 1 && z.scaled_x > stalled_probe * previous_;
    previous_ = z.scaled_x;
    if (!std::isfinite(z.scaled_x) || (has_stalled && ++stalls_ > probe_stalls_allowed)) {
      return Verdict::near_singular;
    }
    if (z.solves > 1 && z.scaled_x <= goal_) return Verdict::sound;
    const bool is_null = threshold > 0 && std::min(z.error, singular_value_) <= threshold;
    return is_null ? Verdict::near_singular : Verdict::doubtful;
  }

 private:
  double singular_value_;
  double goal_;
  double previous_ = 1;
  int stalls_ = 0;
};

}  // namespace corbel::cuda::batch
