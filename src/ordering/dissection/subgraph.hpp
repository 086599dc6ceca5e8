// The graphs that dissection works on, and the cost of bisecting them.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/types.hpp"

namespace corbel::dissection {

struct Vertex {
  Offset first;  ///< Where its neighbours start. Lists follow in order, perhaps with gaps.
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

  [[nodiscard]] float edge_weight(Offset edge) const {
    return edge_weights == nullptr ? 1 : edge_weights[edge];
  }
};

enum Side : std::uint8_t { left, right, middle };

constexpr Side opposite(Side side) { return side == left ? right : left; }

/// The total weight on each side.
using SideWeights = std::array<Index, 3>;

inline constexpr float mild_penalty = 0.75F;
inline constexpr float steep_penalty = 2.0F;

/// What bisections are compared by: the `size` of the cut or separator, times a penalty for
/// imbalance. That is 3% at 2:3, 12% at 1:2 and double at 1:4, which keeps the tree shallow.
inline float bisection_cost(float size, const SideWeights& weights) {
  constexpr float nonzero = 0.5F;  // Keeps empty sides and empty separators comparable.
  const float a = static_cast<float>(weights[left]) + nonzero;
  const float b = static_cast<float>(weights[right]) + nonzero;
  const float imbalance = (a - b) * (a - b) / (4 * a * b);
  return (size + nonzero) * (1 + (imbalance * (mild_penalty + (steep_penalty * imbalance))));
}

inline float separator_cost(const SideWeights& weights) {
  return bisection_cost(static_cast<float>(weights[middle]), weights);
}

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

constexpr Index random_below(Index n, std::uint32_t seed) {
  return static_cast<Index>(seed % static_cast<std::uint32_t>(n));
}

}  // namespace corbel::dissection
