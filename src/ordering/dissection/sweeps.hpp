// The schedule that edge cuts and vertex separators are both refined by.
//
// A sweep moves vertices one way only, best gain first, so gains only rise and no vertex moves
// twice. It goes on past local minima for a while, and is undone back to the best state it met.
#pragma once

#include <algorithm>

#include "ordering/dissection/subgraph.hpp"

namespace corbel::dissection {

/// Bounds on the number of moves without improvement after which a sweep gives up.
inline constexpr Index least_patience = 15;
inline constexpr Index most_patience = 1000;
inline constexpr int most_sweeps = 8;
/// A sweep that lowers the cost by less than this fraction counts as fruitless.
inline constexpr float least_progress = 0.002F;

inline Index bounded_patience(Offset moves) {
  return static_cast<Index>(std::clamp<Offset>(moves, least_patience, most_patience));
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
