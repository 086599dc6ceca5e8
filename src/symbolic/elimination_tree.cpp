// Liu's algorithm, on consecutive chunks of the order at once. A chunk settles each subtree that
// lies wholly within it. The other columns, which in a dissection are a few separators, are done
// again afterwards by one thread.
#include "symbolic/elimination_tree.hpp"

#include <utility>
#include <vector>

namespace corbel {
namespace {

class ParentFinder {
 public:
  ParentFinder(const Graph& graph, std::span<const Index> order, std::span<const Index> position,
               Index columns)
      : graph_(&graph),
        order_(order),
        position_(position),
        parent_(columns),
        ancestor_(columns),
        unsettled_(columns) {}

  Array<Index> run(int threads) && {
    const Offset columns = std::ssize(parent_);
    const Offset grain = columns / threads + 1;
    std::vector<std::vector<Index>> left(threads);
    parallel_chunks(threads, columns, grain, [&](Offset begin, Offset end, int) {
      for (auto k = static_cast<Index>(begin); k < end; ++k) {
        parent_[k] = ancestor_[k] = none;
        unsettled_[k] = static_cast<char>(link(k, static_cast<Index>(begin)));
      }
      if (threads == 1) return;
      left[begin / grain] = detach_unsettled(static_cast<Index>(begin), static_cast<Index>(end));
    });
    for (const auto& chunk : left) {
      for (auto k = chunk.rbegin(); k != chunk.rend(); ++k) link(*k, 0);
    }
    return std::move(parent_);
  }

 private:
  /// Makes k the parent of the trees that hold its neighbours in [begin, k). Returns whether its
  /// subtree reaches below `begin`.
  bool link(Index k, Index begin) {
    bool reaches_below = false;
    for (const Index neighbour : graph_->adjacent(order_[k])) {
      Index i = position_[neighbour];
      if (i < begin) {
        reaches_below = true;
        continue;
      }
      while (i < k) {
        const Index next = std::exchange(ancestor_[i], k);
        if (next == none) {
          parent_[i] = k;
          reaches_below |= unsettled_[i] != 0;
          break;
        }
        i = next;
      }
    }
    return reaches_below;
  }

  /// Cuts the chunk's forest back to its settled subtrees. Returns the other columns, descending.
  std::vector<Index> detach_unsettled(Index begin, Index end) {
    std::vector<Index> detached;
    for (Index k = end - 1; k >= begin; --k) {
      if (unsettled_[k] != 0) detached.push_back(k);
      const Index parent = parent_[k];
      if (parent == none || unsettled_[parent] != 0) {
        parent_[k] = ancestor_[k] = none;
      } else {
        ancestor_[k] = ancestor_[parent] == none ? parent : ancestor_[parent];
      }
    }
    return detached;
  }

  const Graph* graph_;
  std::span<const Index> order_;
  std::span<const Index> position_;
  Array<Index> parent_;
  Array<Index> ancestor_;  ///< a short cut toward the root so far
  Array<char> unsettled_;
};

/// Renumbers the tree `parent`, whose node k is the vertex `order[k]`, into `tree`.
void postorder(std::span<const Index> parent, std::span<const Index> order, EliminationTree& tree,
               int threads) {
  const auto columns = static_cast<Index>(parent.size());
  Array<Index> size(columns);
  Array<Index> offset(columns);  // from the start of the parent's subtree to that of k's
  parallel_for(threads, columns, light_grain, [&](Index k) { size[k] = offset[k] = 0; });
  Index in_roots = 0;
  for (Index k = 0; k < columns; ++k) {
    Index& in_siblings = parent[k] == none ? in_roots : size[parent[k]];
    offset[k] = in_siblings;
    in_siblings += size[k] + 1;
  }
  Array<Index>& first = offset;
  for (Index k = columns - 1; k >= 0; --k) {
    if (parent[k] != none) first[k] += first[parent[k]];
  }

  tree.forest.parent.resize(columns);
  tree.forest.first.resize(columns);
  tree.vertex.resize(order.size());
  parallel_for(threads, static_cast<Index>(order.size()), light_grain, [&](Index k) {
    const Index column = k < columns ? first[k] + size[k] : k;
    tree.vertex[column] = order[k];
    tree.column[order[k]] = column;
    if (k >= columns) return;
    tree.forest.first[column] = first[k];
    tree.forest.parent[column] = parent[k] == none ? none : first[parent[k]] + size[parent[k]];
  });
}

}  // namespace

EliminationTree elimination_tree(const Graph& graph, std::span<const Index> order, Index border,
                                 int threads) {
  EliminationTree tree;
  tree.column.resize(graph.n);
  parallel_for(threads, graph.n, light_grain, [&](Index k) { tree.column[order[k]] = k; });
  const auto parent = ParentFinder(graph, order, tree.column, graph.n - border).run(threads);
  postorder(parent, order, tree, threads);
  return tree;
}

}  // namespace corbel
