// The parts that separators cut a graph into, and the memory that holds them.
#pragma once

#include <array>

#include "ordering/dissection/level_sets.hpp"
#include "ordering/dissection/subgraph.hpp"
#include "ordering/dissection/team.hpp"

namespace corbel::dissection {

/// A node of the dissection tree.
struct Part {
  Subgraph graph;
  Index first = 0;        ///< It fills the places [first, first + n) of the order.
  Offset first_edge = 0;  ///< It owns the places from here of the store, one for each edge.
  Index depth = 0;
  std::span<Index> labels;  ///< The vertex of the whole graph that each of its own is.
  std::span<Distances> distances;
};

/// Two layers of memory, for the parts of even and of odd depth. A part's children lie within its
/// own ranges of the other layer, so that splitting needs neither allocation nor locks.
class PartStore {
 public:
  PartStore(const Subgraph& whole, Team& team);

  [[nodiscard]] const Part& root() const { return root_; }

  /// Returns the two sides of `part`, which it uses up, and writes the separator after their places
  /// in `order`. The sides have distances only if `keep_distances`.
  std::array<Part, 2> split(const Part& part, const Separator& separator, bool keep_distances,
                            std::span<Index> order, Team& team);

 private:
  struct Layer {
    Array<Vertex> vertices;
    Array<Index> neighbours;
    Array<Index> labels;
    Array<Distances> distances;
  };

  std::array<Layer, 2> layers_;
  Part root_;
};

}  // namespace corbel::dissection
