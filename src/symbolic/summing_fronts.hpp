// A front adds its children one after another. Where it has many, a fixed tree of fronts without
// pivots adds them in parallel instead.
#pragma once

#include "symbolic/front_tree.hpp"

namespace corbel {

/// n is the order of the matrix.
void add_summing_fronts(FrontTree& tree, Index n);

}  // namespace corbel
