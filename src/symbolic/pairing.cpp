#include "symbolic/pairing.hpp"

#include <vector>

namespace corbel {

Array<Index> mutual_partners(std::span<const Index> partner) {
  Array<Index> mutual;
  for (Index i = 0; i < std::ssize(partner); ++i) {
    if (partner[i] == none || partner[partner[i]] != i) continue;
    mutual.resize(partner.size(), none);
    mutual[i] = partner[i];
  }
  return mutual;
}

void wait_for_partners(std::span<Index> order, std::span<const Index> partner) {
  if (partner.empty()) return;
  std::vector<bool> seen(order.size());
  Array<Index> waiting_for(order.size(), none);
  auto out = order.begin();
  for (const Index v : order) {
    seen[v] = true;
    if (partner[v] != none && !seen[partner[v]]) {
      waiting_for[partner[v]] = v;
      continue;
    }
    const Index waiting = waiting_for[v];
    if (waiting != none && waiting == partner[v]) *out++ = waiting;
    *out++ = v;
    if (waiting != none && waiting != partner[v]) *out++ = waiting;
  }
}

}  // namespace corbel
