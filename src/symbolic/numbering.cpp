#include "symbolic/numbering.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "symbolic/analysis.hpp"
#include "symbolic/matrix_graph.hpp"

namespace corbel {
namespace {

/// Fills in the tree of `structure` and its ranges. Returns the node of `tree` for each front.
Array<Index> number_tree(const FrontTree& tree, Structure& structure) {
  const std::size_t most = tree.fronts.size() + 1;
  Array<Index> nodes;
  for (auto* array : {&nodes, &structure.parent, &structure.pivot_starts, &structure.child_starts,
                      &structure.child_list}) {
    array->reserve(most);
  }
  structure.update_starts.reserve(most);

  std::vector<Index> orphans;  // numbered fronts whose parent is yet to come
  const auto number = [&](Index node) {
    const FrontShape& shape = tree.fronts[node].shape;
    const Index f = structure.fronts();
    for (auto child = orphans.end() - shape.children; child != orphans.end(); ++child) {
      structure.parent[*child] = f;
      structure.child_list.push_back(*child);
    }
    orphans.resize(orphans.size() - shape.children);
    orphans.push_back(f);
    nodes.push_back(node);
    structure.parent.push_back(none);
    structure.child_starts.push_back(static_cast<Index>(structure.child_list.size()));
    structure.pivot_starts.push_back(structure.pivot_starts.back() + shape.pivots);
    structure.update_starts.push_back(structure.update_starts.back() + shape.updates);
  };

  std::vector<Index> path;
  for (Index node = tree.fronts[tree.top].first_child; node != none || !path.empty();) {
    for (; node != none; node = tree.fronts[node].first_child) path.push_back(node);
    number(path.back());
    node = tree.fronts[path.back()].next_sibling;
    path.pop_back();
  }
  if (structure.border > 0) number(tree.top);
  return nodes;
}

/// Where a pair straddles the end of a pivot block, the block has a single pivot: moves its last
/// one behind the pair. Returns whether any moved.
bool align_pairs(std::span<Index> pivots, std::span<const Index> partner) {
  bool moved = false;
  for (Offset end = pivot_block_size; end < std::ssize(pivots); end += pivot_block_size) {
    if (partner[pivots[end]] != pivots[end - 1]) continue;
    auto single = pivots.begin() + end - 2;
    while (partner[*single] != none) --single;
    std::rotate(single, single + 1, pivots.begin() + end + 1);
    moved = true;
  }
  return moved;
}

}  // namespace

bool number_fronts(const FrontTree& tree, const Amalgamation& fronts,
                   const EliminationTree& columns, std::span<const Index> partner,
                   Structure& structure, int threads) {
  const Array<Index> nodes = number_tree(tree, structure);
  const Offset grain = row_grain(structure.fronts(), structure.update_starts.back() + structure.n);

  Array<Index>& order = structure.column_order;
  order.resize(structure.n);
  Array<Index> position(structure.n);  // of each column of the elimination tree
  for (Index k = structure.n - structure.border; k < structure.n; ++k) {
    order[k] = columns.vertex[k];
    position[k] = k;
  }
  std::atomic<bool> moved = false;
  parallel_for(threads, structure.fronts(), grain, [&](Index f) {
    if (structure.pivots(f) == 0) return;
    const Index begin = structure.pivot_starts[f];
    Index end = begin;
    for (Index part = nodes[f]; part != none; part = tree.fronts[part].next_merged) {
      for (const Index j : fronts.pivots(part)) order[end++] = columns.vertex[j];
    }
    if (!partner.empty() && align_pairs({&order[begin], order.data() + end}, partner)) moved = true;
    for (Index k = begin; k < end; ++k) position[columns.column[order[k]]] = k;
  });

  structure.update_positions.resize(structure.update_starts.back());
  parallel_for(threads, structure.fronts(), grain, [&](Index f) {
    const auto rows = tree.fronts[nodes[f]].rows();
    const auto begin = structure.update_positions.begin() + structure.update_starts[f];
    const auto end =
        std::transform(rows.begin(), rows.end(), begin, [&](Index j) { return position[j]; });
    if (!std::is_sorted(begin, end)) std::sort(begin, end);
  });
  return !moved;
}

}  // namespace corbel
