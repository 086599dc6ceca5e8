// Vertex separators, and their refinement by local search after Fiduccia and Mattheyses.
#pragma once

#include "ordering/dissection/subgraph.hpp"
#include "ordering/dissection/team.hpp"

namespace corbel::dissection {

/// The vertices in the middle separate: no edge joins left to right.
struct Separator {
  std::span<Side> sides;
  SideWeights weights{};

  static Separator in(Scratch& scratch, Index n) { return {.sides = scratch.take<Side>(n)}; }

  [[nodiscard]] float cost() const { return separator_cost(weights); }
};

/// Lowers the cost of `separator`, or leaves it as it is.
void refine(const Subgraph& graph, Separator& separator, Team& team);

/// Grows the left side greedily from the vertex `start`, stops where the cost is least, and
/// refines.
void grow(const Subgraph& graph, Index start, Separator& separator, Team& team);

}  // namespace corbel::dissection
