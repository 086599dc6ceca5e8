// The graph that orderings work on.
#pragma once

#include <span>

#include "core/types.hpp"

namespace corbel {

/// An undirected graph: each edge is in the lists of both its ends, each list ascends, and no
/// vertex is its own neighbour.
struct Graph {
  Index n = 0;
  Array<Offset> starts{0};
  Array<Index> neighbours;
  /// The number of matrix rows that each vertex stands for; empty when all stand for one.
  Array<Index> weights;

  [[nodiscard]] std::span<const Index> adjacent(Index v) const {
    return {neighbours.data() + starts[v], neighbours.data() + starts[v + 1]};
  }
};

}  // namespace corbel
