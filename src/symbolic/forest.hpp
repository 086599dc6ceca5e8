// A forest in postorder, and how threads share a walk from its leaves to its roots.
#pragma once

#include <array>
#include <vector>

#include "core/parallel.hpp"
#include "core/types.hpp"

namespace corbel {

/// Elements for each task of a loop that does next to nothing with each.
inline constexpr Offset light_grain = 32768;

/// The subtree of node k is the nodes from `first[k]` to k.
struct Forest {
  Array<Index> parent;  ///< `none` for a root
  Array<Index> first;

  [[nodiscard]] Index size() const { return static_cast<Index>(parent.size()); }

  /// Calls `visit(child)` from the last child to the first.
  template <class Visit>
  void for_each_child(Index k, Visit&& visit) const {
    for (Index child = k - 1; child >= first[k]; child = first[child] - 1) visit(child);
  }
};

struct SubtreeSplit {
  /// The whole subtrees of some consecutive siblings.
  struct Range {
    Index begin;
    Index end;
  };
  std::vector<Range> ranges;  ///< ascending, and independent of each other
  Array<Index> top;           ///< all other nodes, ascending
};

SubtreeSplit split_into_subtrees(const Forest& forest, int threads);

/// Calls `visit(node, thread)` on each node after its children.
template <class Visit>
void walk_upward(const Forest& forest, int threads, Visit&& visit) {
  const SubtreeSplit split = split_into_subtrees(forest, threads);
  parallel_chunks(threads, std::ssize(split.ranges), 1, [&](Offset r, Offset, int thread) {
    for (Index k = split.ranges[r].begin; k < split.ranges[r].end; ++k) visit(k, thread);
  });
  for (const Index k : split.top) visit(k, 0);
}

/// Scratch space for each thread, on cache lines of its own.
template <class T>
class PerThread {
 public:
  explicit PerThread(int threads) : slots_(threads) {}
  T& operator[](int thread) { return slots_[thread].value; }

 private:
  struct Slot {
    T value;
    std::array<char, 64> padding;
  };
  std::vector<Slot> slots_;
};

}  // namespace corbel
