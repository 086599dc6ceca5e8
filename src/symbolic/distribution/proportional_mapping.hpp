// Cuts the assembly tree into subtrees for single ranks, and fronts for ranges of ranks.
#pragma once

#include <corbel/choices.hpp>

#include <vector>

#include "symbolic/structure.hpp"

namespace corbel::distribution {

/// A top front, or with one rank the root of a subtree.
struct Assignment {
  Index front = none;
  int first_rank = 0;
  int ranks = 1;
};

/// In no particular order.
std::vector<Assignment> map_proportionally(const Structure& structure, int ranks, Device device);

}  // namespace corbel::distribution
