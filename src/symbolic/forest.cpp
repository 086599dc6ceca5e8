#include "symbolic/forest.hpp"

#include <algorithm>

namespace corbel {
namespace {

/// More ranges balance the threads better, but leave more nodes to the serial top.
constexpr int ranges_per_thread = 3;
/// A shorter range is not worth a task.
constexpr Index shortest_range = 32;

}  // namespace

SubtreeSplit split_into_subtrees(const Forest& forest, int threads) {
  SubtreeSplit split;
  const Index n = forest.size();
  if (threads <= 1) {
    if (n > 0) split.ranges.push_back({0, n});
    return split;
  }
  const Index longest = std::max(shortest_range, n / (threads * ranges_per_thread));
  for (Index end = n; end > 0;) {
    const Index parent = forest.parent[end - 1];
    Index begin = end;
    while (begin > 0 && forest.parent[begin - 1] == parent &&
           end - forest.first[begin - 1] <= longest) {
      begin = forest.first[begin - 1];
    }
    if (end - begin >= shortest_range) {
      split.ranges.push_back({begin, end});
    } else {
      begin = std::min(begin, end - 1);
      for (Index k = end - 1; k >= begin; --k) split.top.push_back(k);
    }
    end = begin;
  }
  std::reverse(split.ranges.begin(), split.ranges.end());
  std::reverse(split.top.begin(), split.top.end());
  return split;
}

}  // namespace corbel
