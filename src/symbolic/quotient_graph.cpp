#include "symbolic/quotient_graph.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/parallel.hpp"
#include "symbolic/matrix_graph.hpp"

namespace corbel {

QuotientGraph::QuotientGraph(const Graph& full, std::span<const Index> partner,
                             std::span<const Index> border, int threads)
    : full_(&full), partner_(partner), border_(border) {
  if (is_full()) return;
  Array<Index> vertex_of(full.n, 0);
  for (const Index v : border) vertex_of[v] = none;
  leader_.reserve(full.n);
  for (Index v = 0; v < full.n; ++v) {
    if (vertex_of[v] == none) continue;
    const Index other = partner_of(v);
    if (other != none && other < v) {
      vertex_of[v] = vertex_of[other];
      continue;
    }
    vertex_of[v] = quotient_.n++;
    leader_.push_back(v);
    if (!partner.empty()) quotient_.weights.push_back(other == none ? 1 : 2);
  }
  connect(vertex_of, threads);
}

void QuotientGraph::connect(std::span<const Index> vertex_of, int threads) {
  const Index n = quotient_.n;
  const Offset grain = row_grain(n, full_->starts.back());
  std::vector<Array<Index>> lists(n / grain + 1);
  quotient_.starts.resize(Offset{n} + 1);
  parallel_chunks(threads, n, grain, [&](Offset begin, Offset end, int) {
    Array<Index> list;
    for (Offset q = begin; q < end; ++q) {
      const Offset start = std::ssize(list);
      for (const Index v : {leader_[q], partner_of(leader_[q])}) {
        if (v == none) continue;
        for (const Index w : full_->adjacent(v)) {
          if (vertex_of[w] != none && vertex_of[w] != q) list.push_back(vertex_of[w]);
        }
      }
      std::sort(list.begin() + start, list.end());
      list.erase(std::unique(list.begin() + start, list.end()), list.end());
      quotient_.starts[q + 1] = std::ssize(list) - start;
    }
    lists[begin / grain] = std::move(list);
  });
  std::partial_sum(quotient_.starts.begin(), quotient_.starts.end(), quotient_.starts.begin());
  quotient_.neighbours.resize(quotient_.starts.back());
  parallel_chunks(threads, n, grain, [&](Offset begin, Offset, int) {
    const auto& list = lists[begin / grain];
    std::copy(list.begin(), list.end(), quotient_.neighbours.begin() + quotient_.starts[begin]);
  });
}

Array<Index> QuotientGraph::expand(Array<Index> order) const {
  if (is_full()) return order;
  Array<Index> expanded;
  expanded.reserve(full_->n);
  for (const Index q : order) {
    expanded.push_back(leader_[q]);
    if (partner_of(leader_[q]) != none) expanded.push_back(partner_of(leader_[q]));
  }
  expanded.insert(expanded.end(), border_.begin(), border_.end());
  return expanded;
}

}  // namespace corbel
