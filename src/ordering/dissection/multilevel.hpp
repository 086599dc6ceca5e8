// Vertex separators by the multilevel method: coarsen, separate, and refine on the way back.
#pragma once

#include "ordering/dissection/subgraph.hpp"
#include "ordering/dissection/team.hpp"

namespace corbel::dissection {

/// Finds `separator` as the best of several `attempts`, which share the finest levels.
void separate_multilevel(const Subgraph& graph, Index attempts, std::uint32_t seed,
                         Separator& separator, Team& team);

}  // namespace corbel::dissection
