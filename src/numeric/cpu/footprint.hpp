// The memory that a factorization takes if no pivot is delayed.
#pragma once

#include <vector>

#include "numeric/cpu/schedule.hpp"
#include "symbolic/distribution/forecast.hpp"

namespace corbel::cpu {

/// The values that a front keeps: its panels, and D⁻¹.
inline Offset front_values(Index order, Index summed, bool symmetric) {
  return (Offset{order} * (symmetric ? 1 : 2) + 2) * summed;
}

/// In values, or for `positions` in indices.
struct Footprint {
  struct Lane {
    Offset factors = 0;
    Offset positions = 0;
    Offset workspace = 0;
  };
  std::vector<Lane> lanes;
  BlockLayout updates;
};

Footprint measure_footprint(const Structure& structure, const Schedule& schedule);

distribution::SubtreeBytes predict_subtree_bytes(const Structure& structure, int scalar_bytes,
                                                 int threads);

}  // namespace corbel::cpu
