#include "numeric/distributed/layouts.hpp"

#include <algorithm>

#include "support/random.hpp"

namespace corbel::test {

distribution::Distribution random_distribution(const Structure& structure, int ranks, int depth,
                                               Index block, std::uint64_t seed) {
  using distribution::Distribution;
  Random random(seed);
  Distribution result = distribution::distribute(structure, ranks, Device::cpu);
  result.top.clear();
  result.bundles.clear();

  // Parents come first here, and are named by their fronts.
  std::vector<int> levels(structure.fronts());
  std::vector<distribution::FrontGrid> grids(structure.fronts());
  for (Index f = structure.fronts() - 1; f >= 0; --f) {
    const Index parent = structure.parent[f];
    levels[f] = parent == none ? 0 : levels[parent] + 1;
    if (levels[f] > depth) continue;
    int size = ranks;
    int first = 0;
    if (parent != none) {
      const int most = grids[parent].size();
      size = levels[f] == depth ? 1 : most - random.below(most / 2 + 1);
      first = grids[parent].first_rank + random.below(most - size + 1);
    }
    if (levels[f] == depth) {
      result.bundles.push_back({first, structure.updates(f) == 0 ? none : parent, {f}});
      continue;
    }
    int rows = 1 + random.below(size);
    while (size % rows != 0) --rows;
    grids[f] = {first,
                rows,
                size / rows,
                block + random.below(block + 1),
                random.below(rows),
                random.below(size / rows)};
    result.top.push_back({f, parent, grids[f]});
  }

  std::ranges::reverse(result.top);
  const auto index_of = [&](Index front) {
    const auto found = std::ranges::find(result.top, front, &Distribution::Top::front);
    return front == none ? none : static_cast<Index>(found - result.top.begin());
  };
  for (Distribution::Top& top : result.top) top.parent = index_of(top.parent);
  for (Distribution::Bundle& bundle : result.bundles) bundle.parent = index_of(bundle.parent);
  std::ranges::sort(result.bundles, {}, [](const Distribution::Bundle& bundle) {
    return std::pair(static_cast<unsigned>(bundle.parent), -bundle.roots.front());
  });
  return result;
}

}  // namespace corbel::test
