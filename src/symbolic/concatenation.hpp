// The fronts of a block-diagonal matrix, from those of its blocks.
#pragma once

#include <span>

#include "symbolic/structure.hpp"

namespace corbel {

/// The parts are all symmetric or all not, and have no border. The result has the tree and its
/// maps, but neither the orders nor the slots, which each part keeps for itself.
Structure concatenate(std::span<const Structure* const> parts, int threads);

}  // namespace corbel
