// Separators from breadth-first searches. The vertices at one distance from a landmark separate
// the nearer from the farther, in the graph and in all of its subgraphs, so one search serves a
// whole subtree of the dissection. On regular meshes these are the best separators known.
#pragma once

#include <array>

#include "ordering/dissection/subgraph.hpp"
#include "ordering/dissection/team.hpp"

namespace corbel::dissection {

inline constexpr Index landmark_count = 8;

/// A vertex's distance from each landmark, capped at what the type holds.
using Distances = std::array<std::int16_t, landmark_count>;

/// If the graph is connected, chooses landmarks on its rim, sets `distances` and returns true.
/// Otherwise deals its components to the two sides of `separator`.
bool survey(const Subgraph& graph, std::span<Distances> distances, Separator& separator,
            Team& team);

/// Sets `separator` to the cheapest level set, or returns false if none has vertices on both sides.
bool separate_by_level_set(const Subgraph& graph, std::span<const Distances> distances,
                           Separator& separator, Team& team);

}  // namespace corbel::dissection
