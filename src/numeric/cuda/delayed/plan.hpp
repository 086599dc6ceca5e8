// The host's part in a factorization with delayed pivots: the launches before, and the record of
// what was eliminated where, after.
#pragma once

#include <vector>

#include "numeric/cuda/delayed/arguments.cuh"
#include "numeric/cuda/solve/sweeps.hpp"

namespace corbel::cuda::delayed {

/// How much of each pool a factorization may use.
struct Capacity {
  Offset factors = 0;  ///< of each side
  Offset positions = 0;
  Offset workspace = 0;
};

struct Level {
  Index first_ticket = 0;
  Index leaders = 0;
  Index blocks = 0;
};

struct Plan {
  Array<PlannedFront> fronts;
  std::vector<Index> tickets;
  std::vector<Level> levels;
  Index teams = 0;
  /// What it would take if no pivot were delayed.
  Capacity undelayed;
};

Plan make_plan(const Structure& structure);

/// Chains each front's panels, and finds the rows of each in the next. `records` are in the order
/// in which they were made.
Elimination chain_panels(const Structure& structure, std::span<const PanelRecord> records,
                         std::span<const Index> positions);

}  // namespace corbel::cuda::delayed
