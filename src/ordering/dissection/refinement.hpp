// Local search for vertex separators, after Fiduccia and Mattheyses.
#pragma once

#include "ordering/dissection/subgraph.hpp"
#include "ordering/dissection/team.hpp"

namespace corbel::dissection {

/// Lowers the cost of `separator`, or leaves it as it is.
void refine(const Subgraph& graph, Separator& separator, Team& team);

/// Grows the left side greedily from the vertex `start`, stops where the cost is least, and
/// refines.
void grow_separator(const Subgraph& graph, Index start, Separator& separator, Team& team);

}  // namespace corbel::dissection
