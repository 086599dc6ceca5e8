// The schedule that edge cuts and vertex separators are both refined by.
//
// A sweep moves vertices one way only, best gain first, so gains only rise and no vertex moves
// twice. It goes on past local minima for a while, and is undone back to the best state it met.
#pragma once

#include <algorithm>

#include "ordering/dissection/subgraph.hpp"

namespace corbel::dissection {

/// A sweep gives up after so many moves without improvement, for each vertex on its front: enough
/// to carry a small front over a few layers of a mesh.
inline constexpr Index patience_per_vertex = 3;
inline constexpr Index least_patience = 30;
inline constexpr Index most_patience = 1000;
inline constexpr int most_sweeps = 12;
/// A sweep that lowers the cost by less than this fraction counts as fruitless.
inline constexpr float least_progress = 0.002F;

inline Index patience_for(Index front) {
  return static_cast<Index>(
      std::clamp<Offset>(Offset{patience_per_vertex} * front, least_patience, most_patience));
}

/// Whether the side that a sweep shrinks is so light that only a smaller cut could make up for it.
constexpr bool is_lopsided(const SideWeights& weights, Side from) {
  constexpr Index ratio = 3;
  return weights[from] < weights[opposite(from)] / ratio;
}

/// Sweeps to each side in turn, the lighter first, until neither gains.
template <class Sweeper>
void sweep_until_stuck(Sweeper& sweeper, const SideWeights& weights) {
  Side to = weights[left] < weights[right] ? left : right;
  for (int count = 0, fruitless = 0; count < most_sweeps && fruitless < 2; ++count) {
    const float before = sweeper.cost();
    sweeper.sweep(to, false);
    fruitless = sweeper.cost() < before * (1 - least_progress) ? 0 : fruitless + 1;
    to = opposite(to);
  }
}

}  // namespace corbel::dissection
