// Separators from breadth-first searches. The vertices at one distance from a landmark separate
// the nearer from the farther, in the graph and in all of its subgraphs, so one search serves a
// whole subtree of the dissection. On regular meshes these are the best separators known.
#pragma once

#include <array>
#include <vector>

#include "ordering/dissection/separator.hpp"

namespace corbel::dissection {

inline constexpr Index landmark_count = 8;

/// A vertex's distance from each landmark, capped at what the type holds.
using Distances = std::array<std::int16_t, landmark_count>;

/// Chooses up to `landmark_count` vertices on the rim of a connected graph. For any other graph,
/// returns none and deals the components to the two sides of `components`.
std::vector<Index> find_landmarks(const Subgraph& graph, Separator& components, Team& team);

void measure_distances(const Subgraph& graph, std::span<const Index> landmarks,
                       std::span<Distances> distances, Team& team);

/// Sets `separator` to the cheapest level set, or returns false if none has vertices on both sides.
bool separate_by_level_set(const Subgraph& graph, std::span<const Distances> distances,
                           Separator& separator, Team& team);

}  // namespace corbel::dissection
