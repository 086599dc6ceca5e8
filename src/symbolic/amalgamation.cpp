#include "symbolic/amalgamation.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace corbel {
namespace {

/// The nodes of a forest that are kept, when each of the others joins its parent.
struct Contraction {
  Array<Index> kept;         ///< ascending
  Array<Index> kept_before;  ///< node -> how many lesser nodes are kept
};

template <class IsKept>
Contraction contract(Index nodes, int threads, IsKept&& is_kept) {
  std::vector<Index> chunk_starts(nodes / light_grain + 2, 0);
  Contraction result;
  result.kept_before.resize(nodes);
  parallel_chunks(threads, nodes, light_grain, [&](Offset begin, Offset end, int) {
    Index count = 0;
    for (auto k = static_cast<Index>(begin); k < end; ++k) {
      count += result.kept_before[k] = is_kept(k) ? 1 : 0;
    }
    chunk_starts[begin / light_grain + 1] = count;
  });
  std::partial_sum(chunk_starts.begin(), chunk_starts.end(), chunk_starts.begin());
  result.kept.resize(chunk_starts.back());
  parallel_chunks(threads, nodes, light_grain, [&](Offset begin, Offset end, int) {
    Index count = chunk_starts[begin / light_grain];
    for (auto k = static_cast<Index>(begin); k < end; ++k) {
      if (std::exchange(result.kept_before[k], count) != 0) result.kept[count++] = k;
    }
  });
  return result;
}

/// The forest of the kept nodes. `owner` gives each node's place in it.
Forest contracted_forest(const Forest& forest, const Contraction& contraction,
                         std::span<const Index> owner, int threads) {
  Forest result;
  result.parent.resize(contraction.kept.size());
  result.first.resize(contraction.kept.size());
  parallel_for(threads, result.size(), light_grain, [&](Index s) {
    const Index k = contraction.kept[s];
    result.parent[s] = forest.parent[k] == none ? none : owner[forest.parent[k]];
    result.first[s] = contraction.kept_before[forest.first[k]];
  });
  return result;
}

/// Runs of columns, each the only child of the next and with the same rows; and partners.
struct Supernodes {
  Forest forest;
  Array<Index> last_column;

  [[nodiscard]] Index first_column(Index s) const { return s == 0 ? 0 : last_column[s - 1] + 1; }
};

Supernodes find_supernodes(const EliminationTree& tree, std::span<const Index> below,
                           std::span<const Index> partner, int threads) {
  const Forest& columns = tree.forest;
  Contraction runs = contract(columns.size(), threads, [&](Index j) {
    if (columns.parent[j] != j + 1) return true;
    if (columns.first[j] == columns.first[j + 1] && below[j] == below[j + 1] + 1) return false;
    return partner.empty() || partner[tree.vertex[j]] != tree.vertex[j + 1];
  });
  Forest forest = contracted_forest(columns, runs, runs.kept_before, threads);
  return {std::move(forest), std::move(runs.kept)};
}

/// Offers `front` its children, those with most rows first since they need least padding.
void absorb_children(FrontShape& front, std::vector<Index>& children,
                     std::span<const FrontShape> shapes, std::span<char> absorbed,
                     const FrontCosts& costs) {
  std::sort(children.begin(), children.end(), [&](Index a, Index b) {
    return std::pair(shapes[a].updates, a) > std::pair(shapes[b].updates, b);
  });
  double cost = costs.cost(front);
  for (const Index child : children) {
    FrontShape merged = front;
    merged.pivots += shapes[child].pivots;
    merged.children += shapes[child].children - 1;
    const double merged_cost = costs.cost(merged);
    // A tiny subtree that is left out gets merged with others, so it counts as part of a child.
    const double unused = 1 - 1.0 * shapes[child].subtree_pivots / merged_sibling_pivots;
    const double overstated = unused > 0 ? unused * costs.child_cost(front) : 0;
    if (merged_cost > cost - overstated + costs.cost(shapes[child])) continue;
    absorbed[child] = 1;
    front = merged;
    cost = merged_cost;
  }
}

/// Lists the columns of each front. `owner` gives the front of each supernode.
void list_columns(const Supernodes& supernodes, std::span<const Index> owner,
                  Amalgamation& fronts) {
  const Index count = fronts.forest.size();
  // Until the lists are full, column_starts[f + 1] is the next free place of front f.
  fronts.column_starts.resize(Offset{count} + 1);
  Index total = 0;
  for (Index f = 0; f < count; ++f) {
    fronts.column_starts[f + 1] = total;
    total += fronts.shapes[f].pivots;
  }
  fronts.columns.resize(total);
  Index j = 0;
  for (Index s = 0; s < supernodes.forest.size(); ++s) {
    Index& next = fronts.column_starts[owner[s] + 1];
    while (j <= supernodes.last_column[s]) fronts.columns[next++] = j++;
  }
}

}  // namespace

Amalgamation amalgamate(const EliminationTree& tree, std::span<const Index> below,
                        std::span<const Index> partner, const FrontCosts& costs, int threads) {
  const Supernodes supernodes = find_supernodes(tree, below, partner, threads);
  const Forest& forest = supernodes.forest;
  Array<FrontShape> shapes(forest.size());
  Array<char> absorbed(forest.size());
  PerThread<std::vector<Index>> child_lists(threads);
  walk_upward(forest, threads, [&](Index s, int thread) {
    auto& children = child_lists[thread];
    children.clear();
    forest.for_each_child(s, [&](Index child) { children.push_back(child); });
    const Index last = supernodes.last_column[s];
    shapes[s] = {.pivots = last + 1 - supernodes.first_column(s),
                 .updates = below[last],
                 .children = static_cast<Index>(children.size()),
                 .subtree_pivots = last + 1 - tree.forest.first[last]};
    absorbed[s] = 0;
    if (!children.empty()) absorb_children(shapes[s], children, shapes, absorbed, costs);
  });

  const Contraction tops =
      contract(forest.size(), threads, [&](Index s) { return absorbed[s] == 0; });
  Array<Index> owner(forest.size());
  for (Index s = forest.size() - 1; s >= 0; --s) {
    owner[s] = absorbed[s] != 0 ? owner[forest.parent[s]] : tops.kept_before[s];
  }
  Amalgamation fronts;
  fronts.forest = contracted_forest(forest, tops, owner, threads);
  fronts.shapes.resize(tops.kept.size());
  parallel_for(threads, fronts.forest.size(), light_grain,
               [&](Index f) { fronts.shapes[f] = shapes[tops.kept[f]]; });
  list_columns(supernodes, owner, fronts);
  return fronts;
}

double predicted_time(const Amalgamation& fronts, const FrontCosts& costs) {
  std::vector<double> start(fronts.forest.size(), 0);
  double work = 0;
  double longest = 0;
  for (Index f = 0; f < fronts.forest.size(); ++f) {
    work += costs.model.work(fronts.shapes[f], costs.symmetric);
    const Index parent = fronts.forest.parent[f];
    double& next = parent == none ? longest : start[parent];
    next = std::max(next, start[f] + costs.model.latency(fronts.shapes[f]));
  }
  return work + longest;
}

}  // namespace corbel
