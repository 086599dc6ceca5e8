// Tiny fronts with one parent, or none, become one front where that saves time.
#pragma once

#include "symbolic/front_tree.hpp"
#include "symbolic/time_model.hpp"

namespace corbel {

/// Works from the roots down, since merging two fronts makes siblings of their children.
void merge_siblings(FrontTree& tree, const FrontCosts& costs, int threads);

}  // namespace corbel
