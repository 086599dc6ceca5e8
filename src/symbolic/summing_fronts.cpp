#include "symbolic/summing_fronts.hpp"

#include <algorithm>
#include <vector>

#include "symbolic/time_model.hpp"

namespace corbel {
namespace {

/// A level of the tree costs more than adding fewer children than this.
constexpr std::size_t smallest_group = 3;

double square(std::size_t rows) { return static_cast<double>(rows) * static_cast<double>(rows); }

/// Whether a summing front of so many rows is in proportion to its children.
bool is_affordable(std::size_t rows, double child_entries) {
  return rows <= summing_front_rows || square(rows) <= summing_growth * child_entries;
}

class ReductionBuilder {
 public:
  ReductionBuilder(FrontTree& tree, Index n) : tree_(&tree), in_group_(n) {}

  void reduce_children(Index f) {
    std::vector<Index> children;
    tree_->list_children(f, children);
    // The few children with large subtrees finish last, so they are spared the extra levels.
    const Index large = tree_->fronts[f].shape.subtree_pivots / summing_fan_in;
    const auto first_small = std::stable_partition(children.begin(), children.end(), [&](Index c) {
      return tree_->fronts[c].shape.subtree_pivots > large;
    });
    std::vector<Index> small(first_small, children.end());
    if (small.size() <= summing_fan_in) return;
    children.erase(first_small, children.end());
    tree_->sort_by_rows(small);
    while (small.size() > summing_fan_in) {
      const std::size_t before = small.size();
      small = add_level(small);
      if (2 * small.size() > before) break;
    }
    children.insert(children.end(), small.begin(), small.end());
    tree_->set_children(f, children);
  }

 private:
  /// Groups consecutive fronts. A group grows past the fan-in while its rows are out of proportion,
  /// since they cannot outgrow the parent's. Returns the fronts that then have no parent.
  std::vector<Index> add_level(std::span<const Index> fronts) {
    std::vector<Index> level;
    std::size_t begin = 0;
    double entries = 0;
    const auto can_close = [&](std::size_t end) {
      return end - begin >= smallest_group && is_affordable(rows_.size(), entries);
    };
    const auto close = [&](std::size_t end) {
      level.push_back(add_front(fronts.subspan(begin, end - begin)));
      begin = end;
      entries = 0;
    };
    for (std::size_t k = 0; k < fronts.size(); ++k) {
      const auto rows = tree_->fronts[fronts[k]].rows();
      if (can_close(k)) {
        const std::size_t added =
            std::count_if(rows.begin(), rows.end(), [&](Index row) { return !in_group_[row]; });
        const bool fits = is_affordable(rows_.size() + added, entries + square(rows.size()));
        if (k - begin >= summing_fan_in || !fits) close(k);
      }
      for (const Index row : rows) {
        if (!in_group_[row]) rows_.push_back(row);
        in_group_[row] = true;
      }
      entries += square(rows.size());
    }
    if (can_close(fronts.size())) close(fronts.size());
    forget_rows();
    const auto rest = fronts.subspan(begin);
    level.insert(level.end(), rest.begin(), rest.end());
    return level;
  }

  Index add_front(std::span<const Index> children) {
    std::sort(rows_.begin(), rows_.end());
    const auto& rows = tree_->row_storage.emplace_back(rows_.begin(), rows_.end());
    forget_rows();
    FrontShape shape{.updates = static_cast<Index>(rows.size())};
    for (const Index c : children) shape.subtree_pivots += tree_->fronts[c].shape.subtree_pivots;
    const auto f = static_cast<Index>(tree_->fronts.size());
    tree_->fronts.push_back({.shape = shape, .row_data = rows.data()});
    tree_->set_children(f, children);
    return f;
  }

  void forget_rows() {
    for (const Index row : rows_) in_group_[row] = false;
    rows_.clear();
  }

  FrontTree* tree_;
  std::vector<bool> in_group_;
  std::vector<Index> rows_;  ///< of the open group
};

}  // namespace

void add_summing_fronts(FrontTree& tree, Index n) {
  // A front that was merged into a sibling is no longer in the tree.
  std::vector<bool> merged(tree.fronts.size());
  for (const auto& front : tree.fronts) {
    if (front.next_merged != none) merged[front.next_merged] = true;
  }
  ReductionBuilder builder(tree, n);
  for (Index f = 0; f < std::ssize(merged); ++f) {
    const FrontShape shape = tree.fronts[f].shape;
    const bool has_rows = shape.pivots + shape.updates > 0;
    if (shape.children > summing_fan_in && has_rows && !merged[f]) builder.reduce_children(f);
  }
}

}  // namespace corbel
