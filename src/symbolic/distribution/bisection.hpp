// Divides some subtrees between two groups of ranks.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/types.hpp"

namespace corbel::distribution {

/// The two things that ranks should have equally much of.
struct Load {
  double work = 0;
  double memory = 0;

  Load& operator+=(const Load& other) {
    work += other.work;
    memory += other.memory;
    return *this;
  }
  friend Load operator*(double factor, const Load& load) {
    return {factor * load.work, factor * load.memory};
  }
  /// One measure of both, for loads that are fractions of the same whole.
  [[nodiscard]] double weight() const { return work + memory; }
};

struct Bisection {
  std::array<int, 2> ranks{};
  std::array<Load, 2> loads{};
  std::vector<char> sides;  ///< of each piece

  /// The most work, and the most memory, that a rank has if each side shares its own evenly.
  [[nodiscard]] Load largest() const;
  /// The side whose ranks have more.
  [[nodiscard]] int heavier() const;
};

/// The rows of the most nearly square grid of this many ranks; it has no fewer columns.
int shorter_side(int ranks);

/// The pieces come heaviest first. There are at least two ranks, and each side gets some, in
/// numbers that make good grids. A piece that is nearly everything gets one rank: to use more, it
/// must be cut up first.
Bisection bisect(std::span<const Load> pieces, int ranks);

}  // namespace corbel::distribution
