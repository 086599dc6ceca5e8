#include "symbolic/distribution/distribution.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "symbolic/distribution/bisection.hpp"
#include "symbolic/distribution/proportional_mapping.hpp"

namespace corbel::distribution {
namespace {

/// Larger blocks make faster products, and more of them a better balance.
constexpr Index cpu_block = 128;
constexpr Index gpu_block = 256;
constexpr Index blocks_per_rank = 8;
/// A Structure of its own costs a subtree as much as this many entries of an update block.
constexpr double entries_per_bundle = 1 << 16;

/// Fronts on one range of ranks start on each of them in turn, since the first holds the most.
FrontGrid grid_for(const Structure& structure, const Assignment& top, Device device, int turn) {
  const int shorter = shorter_side(top.ranks);
  const int longer = top.ranks / shorter;
  // Rows share a symmetric panel's work. An LU panel is searched for pivots, best on few ranks.
  const int columns = structure.symmetric ? shorter : longer;
  const Index order = structure.pivots(top.front) + structure.updates(top.front);
  const auto block = std::bit_floor(static_cast<unsigned>(order / (blocks_per_rank * longer)));
  const int source = turn % top.ranks;
  return {top.first_rank,
          top.ranks / columns,
          columns,
          std::clamp(static_cast<Index>(block), least_block,
                     device == Device::gpu ? gpu_block : cpu_block),
          source / columns,
          source % columns};
}

/// Siblings that are bundled have one dense update block on all their rows.
class Bundler {
 public:
  Bundler(const Structure& structure, std::vector<Distribution::Bundle>& bundles)
      : structure_(structure), bundles_(bundles), seen_(structure.n, none) {}

  /// Adds the cheapest bundles that halving the siblings can give, and returns their cost.
  double add(std::span<const Index> roots, int rank, Index parent) {
    const double rows = count_rows(roots);
    const double together = entries_per_bundle + rows * rows;
    if (roots.size() > 1 && rows * rows > entries_per_bundle) {
      const std::size_t before = bundles_.size();
      double apart = add(roots.first(roots.size() / 2), rank, parent);
      apart += add(roots.subspan(roots.size() / 2), rank, parent);
      if (apart < together) return apart;
      bundles_.resize(before);
    }
    bundles_.push_back({rank, parent, {roots.begin(), roots.end()}});
    return together;
  }

 private:
  Index count_rows(std::span<const Index> roots) {
    ++visit_;
    Index count = 0;
    for (const Index root : roots) {
      for (const Index row : structure_.update_rows(root)) {
        count += std::exchange(seen_[row], visit_) != visit_ ? 1 : 0;
      }
    }
    return count;
  }

  const Structure& structure_;
  std::vector<Distribution::Bundle>& bundles_;
  Array<Index> seen_;  ///< position -> the last visit that counted it
  Index visit_ = 0;
};

/// Front -> its index in Distribution::top, for the top fronts and for `none`.
using TopIndex = std::map<Index, Index>;

void bundle_subtrees(const Structure& structure, std::span<const Assignment> assignments,
                     const TopIndex& index_in_top, Distribution& distribution) {
  const auto whole_tree = static_cast<Index>(distribution.top.size());
  std::map<std::pair<Index, int>, std::vector<Index>> siblings;
  for (const auto& [root, rank, ranks] : assignments) {
    if (ranks > 1) continue;
    const Index parent =
        structure.updates(root) == 0 ? whole_tree : index_in_top.at(structure.parent[root]);
    siblings[{parent, rank}].push_back(root);
  }
  Bundler bundler(structure, distribution.bundles);
  for (const auto& [key, roots] : siblings) {
    bundler.add(roots, key.second, key.first == whole_tree ? none : key.first);
  }
}

}  // namespace

Distribution distribute(const Structure& structure, int ranks, Device device) {
  const std::vector<Assignment> assignments =
      map_proportionally(structure, ranks, device).assignments;
  Distribution distribution;
  distribution.ranks = ranks;
  std::map<std::pair<int, int>, int> turns;
  TopIndex index_in_top{{none, none}};
  Index corners = 0;
  for (const Assignment& top : assignments) {
    if (top.ranks == 1) continue;
    const int turn = turns[{top.first_rank, top.ranks}]++;
    FrontGrid grid = grid_for(structure, top, device, turn);
    grid.first_corner = corners % top.ranks;
    corners += 1 + (structure.pivots(top.front) - 1) / grid.factor_strip_width();
    index_in_top[top.front] = static_cast<Index>(distribution.top.size());
    distribution.top.push_back({top.front, none, grid});
  }
  for (Distribution::Top& top : distribution.top) {
    top.parent = index_in_top.at(structure.parent[top.front]);
  }
  bundle_subtrees(structure, assignments, index_in_top, distribution);

  distribution.first_descendant.resize(structure.fronts());
  for (Index f = 0; f < structure.fronts(); ++f) {
    const auto children = structure.children(f);
    distribution.first_descendant[f] =
        children.empty() ? f : distribution.first_descendant[children.front()];
  }
  return distribution;
}

}  // namespace corbel::distribution
