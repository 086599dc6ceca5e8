#include "ordering/dissection/reduction.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace corbel::dissection {
namespace {

/// A vertex is dense when its degree exceeds this times the root of n, as in AMD.
constexpr double dense_factor = 10;

Index degree(const Graph& graph, Index v) {
  return static_cast<Index>(graph.starts[v + 1] - graph.starts[v]);
}

/// Whether the neighbours u < v have all their other neighbours in common.
bool are_twins(const Graph& graph, Index u, Index v) {
  const auto of_u = graph.adjacent(u);
  const auto of_v = graph.adjacent(v);
  if (of_u.size() != of_v.size()) return false;
  // The lists ascend, so they agree but for a shift by one between the places of u and v.
  const auto at_u = std::lower_bound(of_v.begin(), of_v.end(), u) - of_v.begin();
  const auto at_v = std::lower_bound(of_u.begin(), of_u.end(), v) - of_u.begin();
  return at_u <= at_v && std::equal(of_u.begin(), of_u.begin() + at_u, of_v.begin()) &&
         std::equal(of_u.begin() + at_u, of_u.begin() + at_v, of_v.begin() + at_u + 1) &&
         std::equal(of_u.begin() + at_v + 1, of_u.end(), of_v.begin() + at_v + 1);
}

/// Finds the first vertex with the same closed neighbourhood as each, which may be itself.
void find_leaders(const Graph& graph, std::span<Index> leaders, Team& team) {
  Scratch scratch(team);
  const auto hashes = scratch.take<std::uint32_t>(graph.n);
  const Chunks chunks(graph.n, graph.n + graph.starts[graph.n]);
  const auto hash = [](Index v) {
    const std::uint32_t x = static_cast<std::uint32_t>(v) * 0x9e3779b1U;
    return x ^ (x >> 15U);
  };
  chunks.for_each_vertex(team, [&](Index v) {
    std::uint32_t sum = hash(v);
    for (const Index u : graph.adjacent(v)) sum += hash(u);
    hashes[v] = sum;
  });
  chunks.for_each_vertex(team, [&](Index v) {
    leaders[v] = v;
    for (const Index u : graph.adjacent(v)) {
      if (u > v) break;
      if (hashes[u] == hashes[v] && are_twins(graph, u, v)) {
        leaders[v] = u;
        break;
      }
    }
  });
}

}  // namespace

Reduction::Reduction(const Graph& graph, Team& team) : n_(graph.n) {
  Scratch scratch(team);
  const auto core_of = scratch.take<Index>(graph.n);
  const auto leaders = scratch.take<Index>(graph.n);
  find_leaders(graph, leaders, team);
  classify(graph, leaders, core_of, team);
  connect(graph, core_of, team);
}

/// Sets `core_of` to the core vertex that each vertex leads, or none.
void Reduction::classify(const Graph& graph, std::span<const Index> leaders,
                         std::span<Index> core_of, Team& team) {
  const double dense_degree = dense_factor * std::sqrt(n_);
  const auto is_dense = [&](Index v) {
    if (degree(graph, v) <= dense_degree) return false;
    return std::ranges::count_if(graph.adjacent(v), [&](Index u) { return leaders[u] == u; }) >
           static_cast<Offset>(dense_degree);
  };
  constexpr Index early = -2;
  constexpr Index late = -3;
  Chunks(n_, n_).for_each_vertex(team, [&](Index v) {
    core_of[v] = is_dense(v) ? late : none;
    if (degree(graph, v) <= 1) core_of[v] = early;
  });

  leaders_.reserve(n_);
  for (Index v = 0; v < n_; ++v) {
    if (core_of[v] != none) {
      (core_of[v] == early ? early_ : late_).push_back(v);
    } else if (leaders[v] == v) {
      core_of[v] = static_cast<Index>(leaders_.size());
      leaders_.push_back(v);
    }
  }
  std::ranges::stable_sort(late_, {}, [&](Index v) { return degree(graph, v); });
  if (leaders_.size() + early_.size() + late_.size() == leaders.size()) return;
  next_twin_.assign(n_, none);
  for (Index v = n_ - 1; v >= 0; --v) {
    if (core_of[v] == none) next_twin_[v] = std::exchange(next_twin_[leaders[v]], v);
  }
}

void Reduction::connect(const Graph& graph, std::span<const Index> core_of, Team& team) {
  const auto n = static_cast<Index>(leaders_.size());
  const Chunks chunks(n, n + graph.starts[n_]);
  vertices_.resize(n);
  std::vector<Offset> firsts(chunks.count() + 1, 0);
  std::atomic<Index> weight = 0;
  team.for_each(chunks.count(), [&](Index chunk) {
    Offset chunk_edges = 0;
    Index chunk_weight = 0;
    for (Index c = chunks.begin(chunk), end = chunks.end(chunk); c < end; ++c) {
      Vertex vertex{};
      for (const Index u : graph.adjacent(leaders_[c])) vertex.degree += core_of[u] >= 0 ? 1 : 0;
      for (Index v = leaders_[c]; v != none; v = next_twin_.empty() ? none : next_twin_[v]) {
        vertex.weight += graph.weights.empty() ? 1 : graph.weights[v];
      }
      vertices_[c] = vertex;
      chunk_edges += vertex.degree;
      chunk_weight += vertex.weight;
    }
    firsts[chunk + 1] = chunk_edges;
    weight += chunk_weight;
  });
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  weight_ = weight;
  edges_ = firsts.back();
  neighbours_.resize(edges_);
  team.for_each(chunks.count(), [&](Index chunk) {
    Offset place = firsts[chunk];
    for (Index c = chunks.begin(chunk), end = chunks.end(chunk); c < end; ++c) {
      vertices_[c].first = place;
      for (const Index u : graph.adjacent(leaders_[c])) {
        if (core_of[u] >= 0) neighbours_[place++] = core_of[u];
      }
    }
  });
}

Subgraph Reduction::core() const {
  return {.n = static_cast<Index>(vertices_.size()),
          .weight = weight_,
          .edges = edges_,
          .vertices = vertices_.data(),
          .neighbours = neighbours_.data()};
}

Array<Index> Reduction::expand(std::span<const Index> core_order, int threads) const {
  Array<Index> order(n_);
  auto place = std::copy(early_.begin(), early_.end(), order.begin());
  if (next_twin_.empty()) {
    const auto n = static_cast<Index>(core_order.size());
    parallel_for(threads, n, least_work, [&](Index k) { place[k] = leaders_[core_order[k]]; });
  } else {
    for (const Index c : core_order) {
      for (Index v = leaders_[c]; v != none; v = next_twin_[v]) *place++ = v;
    }
  }
  std::copy_backward(late_.begin(), late_.end(), order.end());
  return order;
}

}  // namespace corbel::dissection
