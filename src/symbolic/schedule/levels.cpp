#include "symbolic/schedule/levels.hpp"

#include <algorithm>
#include <numeric>

namespace corbel::schedule {

Array<Index> depths(std::span<const Index> parent) {
  Array<Index> depth(parent.size());
  for (auto node = static_cast<Index>(parent.size()) - 1; node >= 0; --node) {
    depth[node] = parent[node] == none ? 0 : depth[parent[node]] + 1;
  }
  return depth;
}

Levels::Levels(std::span<const Index> parent) : Levels(by_depth(depths(parent))) {}

Levels Levels::by_depth(std::span<const Index> depth) {
  Levels levels;
  std::vector<Index>& starts = levels.starts_;
  const Index deepest = depth.empty() ? none : *std::ranges::max_element(depth);
  starts.assign(deepest + 2, 0);
  for (const Index d : depth) {
    if (d != none) ++starts[deepest - d + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  levels.nodes_.resize(starts.back());
  std::vector<Index> next = starts;
  for (Index node = 0; node < std::ssize(depth); ++node) {
    if (depth[node] != none) levels.nodes_[next[deepest - depth[node]]++] = node;
  }
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  return levels;
}

}  // namespace corbel::schedule
