// Bisections that cut few edges. Unlike a separator's weight, a cut's does not change with
// coarsening, which makes it the better guide on the coarse levels of an irregular mesh.
#pragma once

#include "ordering/dissection/separator.hpp"

namespace corbel::dissection {

/// Every vertex is left or right.
struct EdgeCut {
  std::span<Side> sides;
  std::span<bool>
      near;  ///< True at both ends of each cut edge, and perhaps at a few more vertices.
  SideWeights weights{};
  float size = 0;  ///< The weight of the cut edges.

  static EdgeCut in(Scratch& scratch, Index n) {
    return {.sides = scratch.take<Side>(n), .near = scratch.take<bool>(n)};
  }

  [[nodiscard]] float cost() const { return bisection_cost(size, weights); }
};

/// Lowers the cost of `cut`, or leaves it as it is.
void refine(const Subgraph& graph, EdgeCut& cut, Team& team);

/// Grows the left side greedily from the vertex `start`, stops where the cost is least, and
/// refines.
void grow(const Subgraph& graph, Index start, EdgeCut& cut, Team& team);

/// Makes a separator of the cut edges' ends on the heavier side.
void cover(const Subgraph& graph, const EdgeCut& cut, Separator& separator);

}  // namespace corbel::dissection
