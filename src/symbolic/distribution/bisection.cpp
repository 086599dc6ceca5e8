#include "symbolic/distribution/bisection.hpp"

#include <algorithm>
#include <cmath>

namespace corbel::distribution {
namespace {

/// A grid's traffic grows with its perimeter. Up to this many ranks, even a single row will do.
constexpr int most_ranks_in_a_row = 7;
constexpr int most_aspect_ratio = 3;
/// Moves after the first deal. Later rounds seldom find any.
constexpr int refinement_rounds = 2;
/// A piece with more than this share of the whole leaves nothing to divide.
constexpr double dominant_share = 0.8;

bool makes_a_good_grid(int ranks) {
  const int side = shorter_side(ranks);
  return ranks <= most_ranks_in_a_row || ranks <= most_aspect_ratio * side * side;
}

/// What the piece adds to the sum, over the ranks, of the squares of both loads.
double cost_of_adding(const Load& piece, const Load& load, int ranks) {
  return (piece.work * (2 * load.work + piece.work) +
          piece.memory * (2 * load.memory + piece.memory)) /
         ranks;
}

Bisection deal(std::span<const Load> pieces, std::array<int, 2> ranks) {
  Bisection result{ranks, {}, std::vector<char>(pieces.size())};
  for (int round = 0; round <= refinement_rounds; ++round) {
    for (std::size_t k = 0; k < pieces.size(); ++k) {
      if (round > 0) result.loads[result.sides[k]] += -1 * pieces[k];
      const bool second = cost_of_adding(pieces[k], result.loads[1], ranks[1]) <
                          cost_of_adding(pieces[k], result.loads[0], ranks[0]);
      result.sides[k] = static_cast<char>(second);
      result.loads[result.sides[k]] += pieces[k];
    }
  }
  return result;
}

/// The numbers of ranks that suit the loads best.
std::array<int, 2> ranks_in_proportion(const Bisection& dealt) {
  const int ranks = dealt.ranks[0] + dealt.ranks[1];
  std::array<int, 2> best = dealt.ranks;
  double least = HUGE_VAL;
  for (int first = ranks - 1; first > 0; --first) {
    const Bisection trial{{first, ranks - first}, dealt.loads, {}};
    const double weight = trial.largest().weight();
    if (weight < least && makes_a_good_grid(first) && makes_a_good_grid(ranks - first)) {
      least = weight;
      best = trial.ranks;
    }
  }
  return best;
}

}  // namespace

Load Bisection::largest() const {
  return {std::max(loads[0].work / ranks[0], loads[1].work / ranks[1]),
          std::max(loads[0].memory / ranks[0], loads[1].memory / ranks[1])};
}

int Bisection::heavier() const {
  return loads[1].weight() / ranks[1] > loads[0].weight() / ranks[0] ? 1 : 0;
}

int shorter_side(int ranks) {
  auto side = static_cast<int>(std::sqrt(ranks));
  while (ranks % side != 0) --side;
  return side;
}

Bisection bisect(std::span<const Load> pieces, int ranks) {
  Bisection apart{{1, ranks - 1}, {}, std::vector<char>(pieces.size(), 1)};
  if (pieces.empty()) return apart;
  apart.sides[0] = 0;
  for (std::size_t k = 0; k < pieces.size(); ++k) apart.loads[apart.sides[k]] += pieces[k];
  if ((1 - dominant_share) * pieces[0].weight() > dominant_share * apart.loads[1].weight())
    return apart;

  Bisection halves = deal(pieces, {ranks - ranks / 2, ranks / 2});
  const std::array<int, 2> suited = ranks_in_proportion(halves);
  if (suited == halves.ranks) return halves;
  halves.ranks = suited;
  Bisection again = deal(pieces, suited);
  return again.largest().weight() < halves.largest().weight() ? again : halves;
}

}  // namespace corbel::distribution
