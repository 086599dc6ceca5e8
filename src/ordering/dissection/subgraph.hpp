// The graphs that dissection works on, and their vertex separators.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/types.hpp"

namespace corbel::dissection {

struct Vertex {
  Offset first;  ///< Where its neighbours start. Lists may have gaps between them.
  Index degree;
  Index weight;
};

/// A view of an undirected graph with weighted vertices.
struct Subgraph {
  Index n = 0;
  Index weight = 0;  ///< Of all vertices.
  Offset edges = 0;  ///< The sum of the degrees.
  const Vertex* vertices = nullptr;
  const Index* neighbours = nullptr;
  const float* edge_weights = nullptr;  ///< Beside `neighbours`; null when all are one.

  [[nodiscard]] std::span<const Index> adjacent(Index v) const {
    return {neighbours + vertices[v].first, static_cast<std::size_t>(vertices[v].degree)};
  }
};

/// Where a vertex lies. No edge joins left to right.
enum Side : std::uint8_t { left, right, middle };

constexpr Side opposite(Side side) { return side == left ? right : left; }

/// The total weight on each side.
using SideWeights = std::array<Index, 3>;

constexpr float mild_penalty = 1.0F;
constexpr float steep_penalty = 0.25F;

/// What separators are compared by: their weight, times a penalty for imbalance that is mild up to
/// about 1:2, and beyond that steep enough to keep the tree's depth logarithmic.
inline float separator_cost(const SideWeights& weights) {
  constexpr float nonzero = 0.5F;  // Keeps empty sides and empty separators comparable.
  const float a = static_cast<float>(weights[left]) + nonzero;
  const float b = static_cast<float>(weights[right]) + nonzero;
  const float imbalance = (a - b) * (a - b) / (4 * a * b);
  return (static_cast<float>(weights[middle]) + nonzero) *
         (1 + (imbalance * (mild_penalty + (steep_penalty * imbalance))));
}

/// A vertex separator, in memory that its maker's caller owns.
struct Separator {
  std::span<Side> sides;
  SideWeights weights{};

  [[nodiscard]] float cost() const { return separator_cost(weights); }
};

/// Scrambles `x`; the source of all random choices.
constexpr std::uint32_t scramble(std::uint32_t x) {
  x = (x ^ (x >> 16U)) * 0x7feb352dU;
  x = (x ^ (x >> 15U)) * 0x846ca68bU;
  return x ^ (x >> 16U);
}

/// The seed of the `branch`th piece of work that descends from `seed`.
constexpr std::uint32_t derive_seed(std::uint32_t seed, Index branch) {
  return scramble(seed + (0x9e3779b9U * static_cast<std::uint32_t>(branch + 1)));
}

}  // namespace corbel::dissection
