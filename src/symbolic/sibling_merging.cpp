#include "symbolic/sibling_merging.hpp"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

namespace corbel {
namespace {

/// Subtrees for each thread to choose from.
constexpr int tasks_per_thread = 8;
/// Merged row lists are short, so they are allocated this many rows at a time.
constexpr std::size_t rows_per_block = 4096;

/// One thread's share of the merging.
class SiblingMerger {
 public:
  SiblingMerger(FrontTree& tree, const FrontCosts& costs) : tree_(&tree), costs_(&costs) {}

  /// Merges below `root`. Returns, undone, the subtrees of at most `task_pivots` pivots.
  std::vector<Index> descend(Index root, Index task_pivots) {
    std::vector<Index> left;
    std::vector<Index> stack{root};
    while (!stack.empty()) {
      const Index f = stack.back();
      stack.pop_back();
      merge_children(f);
      for (const Index child : children_) {
        const FrontShape& shape = tree_->fronts[child].shape;
        if (shape.children == 0) continue;
        (shape.subtree_pivots > task_pivots ? stack : left).push_back(child);
      }
    }
    return left;
  }

  std::vector<Array<Index>> release_rows() { return std::move(blocks_); }

 private:
  /// Leaves the children that remain in `children_`.
  void merge_children(Index f) {
    tree_->list_children(f, children_);
    const auto is_tiny = [&](Index c) {
      return tree_->fronts[c].shape.pivots < merged_sibling_pivots;
    };
    tiny_.clear();
    std::copy_if(children_.begin(), children_.end(), std::back_inserter(tiny_), is_tiny);
    if (tiny_.size() < 2) return;
    const FrontShape& parent = tree_->fronts[f].shape;
    const double saved_in_parent =
        parent.pivots + parent.updates > 0 ? costs_->child_cost(parent) : 0;
    std::erase_if(children_, is_tiny);
    tree_->sort_by_rows(tiny_);
    for (std::span<const Index> rest = tiny_; !rest.empty();) {
      children_.push_back(rest.front());
      rest = rest.subspan(merge_run(rest, saved_in_parent));
    }
    tree_->set_children(f, children_);
  }

  /// Merges into the first of `siblings` as many of the next as pay. Returns the run's length.
  std::size_t merge_run(std::span<const Index> siblings, double saved_in_parent) {
    FrontTree::Front& leader = tree_->fronts[siblings[0]];
    rows_.assign(leader.rows().begin(), leader.rows().end());
    std::size_t length = 1;
    for (; length < siblings.size(); ++length) {
      const FrontTree::Front& next = tree_->fronts[siblings[length]];
      if (leader.shape.pivots + next.shape.pivots > merged_sibling_pivots) break;
      united_.clear();
      std::set_union(rows_.begin(), rows_.end(), next.rows().begin(), next.rows().end(),
                     std::back_inserter(united_));
      const FrontShape merged{
          .pivots = leader.shape.pivots + next.shape.pivots,
          .updates = static_cast<Index>(united_.size()),
          .children = leader.shape.children + next.shape.children,
          .subtree_pivots = leader.shape.subtree_pivots + next.shape.subtree_pivots};
      const double apart = costs_->cost(leader.shape) + costs_->cost(next.shape);
      if (costs_->cost(merged) > apart + saved_in_parent) break;
      leader.shape = merged;
      rows_.swap(united_);
      tree_->fronts[siblings[length - 1]].next_merged = siblings[length];
      adopt_children(leader, next);
    }
    if (length > 1) leader.row_data = keep(rows_);
    return length;
  }

  void adopt_children(FrontTree::Front& leader, const FrontTree::Front& other) {
    for (Index child = other.first_child; child != none;) {
      const Index previous_first = std::exchange(leader.first_child, child);
      child = std::exchange(tree_->fronts[child].next_sibling, previous_first);
    }
  }

  const Index* keep(std::span<const Index> rows) {
    if (blocks_.empty() || blocks_.back().size() + rows.size() > blocks_.back().capacity()) {
      blocks_.emplace_back().reserve(std::max(rows_per_block, rows.size()));
    }
    Array<Index>& block = blocks_.back();
    const Index* place = block.data() + block.size();
    block.insert(block.end(), rows.begin(), rows.end());
    return place;
  }

  FrontTree* tree_;
  const FrontCosts* costs_;
  std::vector<Index> children_;
  std::vector<Index> tiny_;
  std::vector<Index> rows_;
  std::vector<Index> united_;
  std::vector<Array<Index>> blocks_;
};

}  // namespace

void merge_siblings(FrontTree& tree, const FrontCosts& costs, int threads) {
  const Index pivots = tree.fronts[tree.top].shape.subtree_pivots;
  const int tasks = threads * tasks_per_thread;
  SiblingMerger top(tree, costs);
  const std::vector<Index> subtrees = top.descend(tree.top, threads > 1 ? pivots / tasks : 0);

  const Offset grain = std::ssize(subtrees) / (2 * Offset{tasks}) + 1;
  std::vector<std::vector<Array<Index>>> rows(subtrees.size() / grain + 2);
  rows.back() = top.release_rows();
  parallel_chunks(threads, std::ssize(subtrees), grain, [&](Offset begin, Offset end, int) {
    SiblingMerger merger(tree, costs);
    for (Offset s = begin; s < end; ++s) merger.descend(subtrees[s], 0);
    rows[begin / grain] = merger.release_rows();
  });
  for (auto& blocks : rows) {
    std::move(blocks.begin(), blocks.end(), std::back_inserter(tree.row_storage));
  }
}

}  // namespace corbel
