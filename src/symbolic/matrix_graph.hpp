// The graph of C + Cᵀ, where row j of C is the row of A that is matched to column j.
#pragma once

#include <span>

#include "core/pattern.hpp"
#include "ordering/graph.hpp"

namespace corbel {

/// A with its rows permuted, as a view.
struct MatchedPattern {
  const Pattern* pattern = nullptr;
  std::span<const Index> row_of_column;  ///< empty for the identity
  bool mirrored = false;                 ///< whether the pattern of A is known to be symmetric

  [[nodiscard]] Index source_row(Index i) const {
    return row_of_column.empty() ? i : row_of_column[i];
  }
  [[nodiscard]] std::span<const Index> row(Index i) const { return pattern->row(source_row(i)); }
  /// The place of C(i, j) in pattern order, or `none`.
  [[nodiscard]] Offset find(Index i, Index j) const {
    const auto columns = row(i);
    if (columns.empty()) return none;
    // A search with no branch to mispredict: it runs once for each entry of A.
    const Index* place = columns.data();
    for (auto count = columns.size(); count > 1; count -= count / 2) {
      place += place[count / 2] <= j ? count / 2 : 0;
    }
    return *place == j ? place - pattern->columns.data() : none;
  }
};

struct MatrixGraph {
  Graph graph;
  /// Whether the pattern of C is symmetric, so that the graph is that pattern less its diagonal.
  bool mirrored = true;
};

MatrixGraph graph_of(const MatchedPattern& matrix, int threads);

/// Whether an edge joins each vertex to its partner. `partner` may be empty.
bool joins_partners(const Graph& graph, std::span<const Index> partner);

/// The graph with such edges added.
Graph with_partners_joined(const Graph& graph, std::span<const Index> partner);

/// How many rows make a parallel task worth its overhead, if `rows` of them hold `entries`.
Offset row_grain(Index rows, Offset entries);

}  // namespace corbel
