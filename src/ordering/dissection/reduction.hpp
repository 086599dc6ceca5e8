// Takes out of a graph what needs no dissection, and merges indistinguishable vertices.
#pragma once

#include <span>

#include "ordering/dissection/subgraph.hpp"
#include "ordering/dissection/team.hpp"
#include "ordering/graph.hpp"

namespace corbel::dissection {

/// The core of a graph. Vertices with at most one neighbour cause no fill, and are eliminated
/// before it; dense ones would lie in the top separator, and are eliminated after it.
class Reduction {
 public:
  Reduction(const Graph& graph, Team& team);

  /// Each of its vertices stands for a set of the graph's with the same closed neighbourhood.
  [[nodiscard]] Subgraph core() const;

  /// Turns an order of the core's vertices into one of the graph's.
  [[nodiscard]] Array<Index> expand(std::span<const Index> core_order, int threads) const;

 private:
  void classify(const Graph& graph, std::span<const Index> leaders, std::span<Index> core_of,
                Team& team);
  void connect(const Graph& graph, std::span<const Index> core_of, Team& team);

  Index n_;
  Array<Index> early_;
  Array<Index> late_;
  Array<Index> leaders_;    ///< The first of the vertices that each core vertex stands for.
  Array<Index> next_twin_;  ///< Links those vertices; empty when none were merged.
  Array<Vertex> vertices_;
  Array<Index> neighbours_;
  Index weight_ = 0;
  Offset edges_ = 0;
};

}  // namespace corbel::dissection
