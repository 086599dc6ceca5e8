// After Gilbert, Ng and Peyton (1994). Row i of L is a subtree of the elimination tree. Put +1 on
// each of its leaves, and -1 on i and on the common ancestor of each two consecutive leaves: then
// the sum over the subtree of j is 1 if L(i, j) is an entry below the diagonal, and else 0.
//
// The counts in a subtree need only its own columns, so subtrees are counted at once. Each hands
// the rows above it to its parent, which counts them as neighbours of its own.
#include "symbolic/column_counts.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace corbel {
namespace {

class Counter {
 public:
  Counter(const Graph& graph, const EliminationTree& tree)
      : graph_(&graph), tree_(&tree), count_(tree.forest.size()), ancestor_(tree.forest.size()) {}

  Array<Index> run(int threads) && {
    const SubtreeSplit split = split_into_subtrees(tree_->forest, threads);
    // Row -> the last column seen in it. A thread touches only its ranges' pages and the top's.
    PerThread<Array<Index>> last_seen(threads);
    const auto forget_top = [&](Array<Index>& last) {
      last.resize(graph_->n);
      for (const Index i : split.top) last[i] = none;
      std::fill(last.begin() + tree_->forest.size(), last.end(), none);
    };
    std::vector<std::vector<Index>> rows_above(split.ranges.size());
    parallel_chunks(threads, std::ssize(split.ranges), 1, [&](Offset r, Offset, int thread) {
      if (last_seen[thread].empty()) forget_top(last_seen[thread]);
      rows_above[r] = count_range(split.ranges[r], last_seen[thread]);
    });
    forget_top(last_seen[0]);
    count_top(split, rows_above, last_seen[0]);
    return std::move(count_);
  }

 private:
  /// The lowest ancestor of j that is not finished, or else the root of its range.
  Index find(Index j) {
    while (ancestor_[j] != j) j = ancestor_[j] = ancestor_[ancestor_[j]];
    return j;
  }

  /// Notes an entry in column j of a row whose last one was in column `previous`, or `none`.
  void note_entry(Index j, Index previous) {
    if (previous >= tree_->forest.first[j]) return;
    ++count_[j];
    if (previous == none) return;
    const Index common = find(previous);
    if (common >= j) --count_[common];
  }

  /// Adds column j to its parent, if that is below `end`.
  void finish(Index j, Index end, std::span<const Index> last) {
    if (last[j] != none) --count_[j];
    const Index parent = tree_->forest.parent[j];
    if (parent == none || parent >= end) return;
    ancestor_[j] = parent;
    count_[parent] += count_[j];
  }

  /// Returns the rows above the range in which it has entries.
  std::vector<Index> count_range(SubtreeSplit::Range range, std::span<Index> last) {
    for (Index j = range.begin; j < range.end; ++j) {
      count_[j] = 0;
      ancestor_[j] = j;
      last[j] = none;
    }
    std::vector<Index> above;
    for (Index j = range.begin; j < range.end; ++j) {
      for (const Index neighbour : graph_->adjacent(tree_->vertex[j])) {
        const Index i = tree_->column[neighbour];
        if (i < j) continue;
        const Index previous = std::exchange(last[i], j);
        if (i >= range.end && previous == none) above.push_back(i);
        note_entry(j, previous);
      }
      finish(j, range.end, last);
    }
    for (const Index i : above) last[i] = none;
    return above;
  }

  void count_top(const SubtreeSplit& split, const std::vector<std::vector<Index>>& rows_above,
                 std::span<Index> last) {
    std::vector<std::pair<Index, std::size_t>> ranges_by_parent;
    for (std::size_t r = 0; r < split.ranges.size(); ++r) {
      const Index parent = tree_->forest.parent[split.ranges[r].end - 1];
      if (parent != none) ranges_by_parent.emplace_back(parent, r);
    }
    std::sort(ranges_by_parent.begin(), ranges_by_parent.end());
    for (const Index j : split.top) {
      count_[j] = 0;
      ancestor_[j] = j;
    }
    auto range = ranges_by_parent.begin();
    for (const Index j : split.top) {
      const auto note_row = [&](Index i) {
        if (i > j) note_entry(j, std::exchange(last[i], j));
      };
      for (const Index v : graph_->adjacent(tree_->vertex[j])) note_row(tree_->column[v]);
      for (; range != ranges_by_parent.end() && range->first == j; ++range) {
        for (const Index i : rows_above[range->second]) note_row(i);
      }
      finish(j, tree_->forest.size(), last);
    }
  }

  const Graph* graph_;
  const EliminationTree* tree_;
  Array<Index> count_;
  Array<Index> ancestor_;
};

}  // namespace

ColumnCounts column_counts(const Graph& graph, const EliminationTree& tree, int threads) {
  ColumnCounts counts;
  counts.below = Counter(graph, tree).run(threads);
  for (const Index below : counts.below) {
    const double count = below + 1.0;
    counts.nonzeros += below + 1;
    counts.flops += count * count;
  }
  return counts;
}

}  // namespace corbel
