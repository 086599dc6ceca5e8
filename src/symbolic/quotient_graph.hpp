// The graph that an ordering sees: partners are one vertex, and the border is left out.
#pragma once

#include <span>

#include "ordering/graph.hpp"

namespace corbel {

class QuotientGraph {
 public:
  /// Keeps views of its arguments. `partner` may be empty, and pairs no vertex of the border.
  QuotientGraph(const Graph& full, std::span<const Index> partner, std::span<const Index> border,
                int threads);

  [[nodiscard]] const Graph& graph() const { return is_full() ? *full_ : quotient_; }

  /// From an order of this graph to one of the full graph: partners together, the border last.
  [[nodiscard]] Array<Index> expand(Array<Index> order) const;

 private:
  [[nodiscard]] bool is_full() const { return partner_.empty() && border_.empty(); }
  [[nodiscard]] Index partner_of(Index v) const { return partner_.empty() ? none : partner_[v]; }
  void connect(std::span<const Index> vertex_of, int threads);

  const Graph* full_;
  std::span<const Index> partner_;
  std::span<const Index> border_;
  Graph quotient_;
  Array<Index> leader_;  ///< vertex of the quotient -> the lesser of the vertices it stands for
};

}  // namespace corbel
