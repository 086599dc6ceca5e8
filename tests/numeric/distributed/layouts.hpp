// Ways to spread a small matrix that the real mapping would only choose for a large one.
#pragma once

#include <cstdint>

#include "symbolic/distribution/distribution.hpp"

namespace corbel::test {

/// The top `depth` levels of the tree get random grids, in blocks from `block` to twice that, on
/// random ranges of their parents' ranks. Each root has all ranks.
distribution::Distribution random_distribution(const Structure& structure, int ranks, int depth,
                                               Index block, std::uint64_t seed);

}  // namespace corbel::test
