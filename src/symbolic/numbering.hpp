// The final numbers: fronts in postorder, and the pivots of each in consecutive positions.
#pragma once

#include <span>

#include "symbolic/amalgamation.hpp"
#include "symbolic/elimination_tree.hpp"
#include "symbolic/front_tree.hpp"
#include "symbolic/structure.hpp"

namespace corbel {

/// Fills in the column order, the tree and the update rows of `structure`, whose `n` and `border`
/// are set. Returns whether that order still has the fill of `columns`: it may not, if pivots were
/// moved to keep partners in one pivot block.
bool number_fronts(const FrontTree& tree, const Amalgamation& fronts,
                   const EliminationTree& columns, std::span<const Index> partner,
                   Structure& structure, int threads);

}  // namespace corbel
