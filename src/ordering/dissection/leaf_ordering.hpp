// Greedy minimum-fill ordering of a small part of a graph, with the separators around it in view.
#pragma once

#include "ordering/dissection/subgraph.hpp"
#include "ordering/dissection/team.hpp"

namespace corbel::dissection {

/// Larger leaves save little time, and cost fill and tree height.
inline constexpr Index largest_leaf = 128;

/// Writes the vertices `leaf` of `graph` to `order`. Their other neighbours are eliminated later.
void order_leaf(const Subgraph& graph, std::span<const Index> leaf, std::span<Index> order,
                Team& team);

}  // namespace corbel::dissection
