// One level of coarsening: clusters of a few vertices become the vertices of a smaller graph.
#pragma once

#include "ordering/dissection/subgraph.hpp"
#include "ordering/dissection/team.hpp"

namespace corbel::dissection {

struct Coarsening {
  Subgraph graph;
  std::span<const Index> cluster_of;  ///< For each fine vertex.
};

/// The result lives in `scratch`. Vertices are not merged beyond the weight `heaviest`.
Coarsening coarsen(const Subgraph& fine, Index heaviest, std::uint32_t seed, Team& team,
                   Scratch& scratch);

}  // namespace corbel::dissection
