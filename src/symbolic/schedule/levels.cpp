#include "symbolic/schedule/levels.hpp"

#include <algorithm>
#include <numeric>

namespace corbel::schedule {

Levels::Levels(std::span<const Index> parent) : nodes_(parent.size()) {
  const auto size = static_cast<Index>(parent.size());
  Array<Index> depth(size);
  Index deepest = -1;
  for (Index node = size - 1; node >= 0; --node) {
    depth[node] = parent[node] == none ? 0 : depth[parent[node]] + 1;
    deepest = std::max(deepest, depth[node]);
  }
  starts_.assign(deepest + 2, 0);
  for (const Index d : depth) ++starts_[deepest - d + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<Index> next = starts_;
  for (Index node = 0; node < size; ++node) nodes_[next[deepest - depth[node]]++] = node;
}

}  // namespace corbel::schedule
