// Cuts the assembly tree into subtrees for single ranks, and fronts for ranges of ranks.
#pragma once

#include <corbel/choices.hpp>

#include <vector>

#include "symbolic/distribution/bisection.hpp"
#include "symbolic/structure.hpp"

namespace corbel::distribution {

/// A top front, or with one rank the root of a subtree.
struct Assignment {
  Index front = none;
  int first_rank = 0;
  int ranks = 1;
};

struct Mapping {
  /// Those on fewer ranks first, and children first. In the tree's own order, two halves of a range
  /// of ranks would wait for each other at every front that they share.
  std::vector<Assignment> assignments;
  /// The time until the last rank is done, and the most memory of one. Here and in an even share
  /// both include an amount that is too small to matter.
  Load busiest;
  Load even;
};

Mapping map_proportionally(const Structure& structure, int ranks, Device device);

}  // namespace corbel::distribution
