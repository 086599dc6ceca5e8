#include "symbolic/front_tree.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace corbel {
namespace {

/// Gathers the distinct rows of one front after another.
class RowGatherer {
 public:
  /// Starts on a front whose last pivot is `last_pivot`, in a matrix of n rows.
  void start(Index n, Index last_pivot) {
    if (taken_.empty()) taken_.resize(n);
    last_pivot_ = last_pivot;
    rows_.clear();
    sorted_ = 0;
  }

  [[nodiscard]] Index size() const { return static_cast<Index>(rows_.size()); }

  void add(Index row) {
    if (row <= last_pivot_ || taken_[row]) return;
    taken_[row] = true;
    rows_.push_back(row);
  }

  /// Says that the rows so far came in ascending order.
  void mark_sorted() { sorted_ = size(); }

  void finish(Index* out) {
    const auto middle = rows_.begin() + sorted_;
    if (!std::is_sorted(middle, rows_.end())) std::sort(middle, rows_.end());
    std::merge(rows_.begin(), middle, middle, rows_.end(), out);
    for (const Index row : rows_) taken_[row] = false;
  }

 private:
  std::vector<bool> taken_;
  std::vector<Index> rows_;
  Index last_pivot_ = none;
  Index sorted_ = 0;
};

}  // namespace

void FrontTree::list_children(Index f, std::vector<Index>& children) const {
  children.clear();
  for (Index c = fronts[f].first_child; c != none; c = fronts[c].next_sibling) {
    children.push_back(c);
  }
}

void FrontTree::set_children(Index f, std::span<const Index> children) {
  Index* link = &fronts[f].first_child;
  for (const Index child : children) {
    *link = child;
    link = &fronts[child].next_sibling;
  }
  *link = none;
  fronts[f].shape.children = static_cast<Index>(children.size());
}

void FrontTree::sort_by_rows(std::span<Index> siblings) const {
  std::stable_sort(siblings.begin(), siblings.end(), [&](Index a, Index b) {
    const auto x = fronts[a].rows();
    const auto y = fronts[b].rows();
    return std::lexicographical_compare(x.begin(), x.end(), y.begin(), y.end());
  });
}

FrontTree front_tree(const Graph& graph, const EliminationTree& tree, const Amalgamation& fronts,
                     int threads) {
  const Index count = fronts.forest.size();
  const Index pivots = tree.forest.size();
  const Index border = graph.n - pivots;
  Array<Offset> starts(Offset{count} + 1);
  starts[0] = 0;
  for (Index f = 0; f < count; ++f) starts[f + 1] = starts[f] + fronts.shapes[f].updates;

  FrontTree result;
  result.top = count;
  // Room for summing fronts, of which there are fewer than half as many.
  result.fronts.reserve(Offset{count} + count / 2 + 1);
  result.fronts.resize(Offset{count} + 1);
  Array<Index>& rows = result.row_storage.emplace_back(starts.back() + border);
  std::iota(rows.end() - border, rows.end(), pivots);
  const auto link = [&](Index child, FrontTree::Front& parent) {
    result.fronts[child].next_sibling = std::exchange(parent.first_child, child);
  };

  PerThread<RowGatherer> gatherers(threads);
  walk_upward(fronts.forest, threads, [&](Index f, int thread) {
    FrontTree::Front& front = result.fronts[f];
    front = {.shape = fronts.shapes[f], .row_data = rows.data() + starts[f]};
    std::span<const Index> longest;
    fronts.forest.for_each_child(f, [&](Index child) {
      link(child, front);
      const auto child_rows = result.fronts[child].rows();
      if (child_rows.size() > longest.size()) longest = child_rows;
    });

    // The number of rows is known, so the search can stop early.
    RowGatherer& gatherer = gatherers[thread];
    gatherer.start(graph.n, fronts.pivots(f).back());
    for (const Index row : longest) gatherer.add(row);
    gatherer.mark_sorted();
    fronts.forest.for_each_child(f, [&](Index child) {
      const auto child_rows = result.fronts[child].rows();
      if (gatherer.size() == front.shape.updates || child_rows.data() == longest.data()) return;
      for (const Index row : child_rows) gatherer.add(row);
    });
    for (const Index j : fronts.pivots(f)) {
      if (gatherer.size() == front.shape.updates) break;
      for (const Index v : graph.adjacent(tree.vertex[j])) gatherer.add(tree.column[v]);
    }
    gatherer.finish(rows.data() + starts[f]);
  });

  FrontTree::Front& top = result.fronts[result.top];
  top = {.shape = {.updates = border, .subtree_pivots = pivots},
         .row_data = rows.data() + starts.back()};
  for (Index root = count - 1; root >= 0; root = fronts.forest.first[root] - 1) {
    link(root, top);
    ++top.shape.children;
  }
  return result;
}

}  // namespace corbel
