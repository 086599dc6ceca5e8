#include "ordering/dissection/edge_cut.hpp"

#include <algorithm>

#include "ordering/dissection/gain_queue.hpp"
#include "ordering/dissection/sweeps.hpp"

namespace corbel::dissection {
namespace {

/// A rough mean, from a few vertices.
float typical_edge_weight(const Subgraph& graph) {
  constexpr Index samples = 8;
  float sum = 1;
  float count = 1;
  for (Index k = 0; k < samples && graph.edge_weights != nullptr; ++k) {
    const Vertex& vertex = graph.vertices[Offset{graph.n} * k / samples];
    for (Index j = 0; j < vertex.degree; ++j) sum += graph.edge_weights[vertex.first + j];
    count += static_cast<float>(vertex.degree);
  }
  return sum / count;
}

class CutSweeper {
 public:
  CutSweeper(const Subgraph& graph, EdgeCut& cut, Scratch& scratch)
      : graph_(graph),
        cut_(&cut),
        queue_(graph.n, typical_edge_weight(graph), scratch),
        gains_(scratch.take<float>(graph.n)),
        near_(scratch.take<Index>(graph.n)),
        moved_(scratch.take<Index>(graph.n)),
        touched_(scratch.take<Index>(graph.n)) {
    for (Index v = 0; v < graph.n; ++v) {
      near_[near_count_] = v;
      near_count_ += cut.near[v] ? 1 : 0;
    }
  }

  [[nodiscard]] float cost() const { return cut_->cost(); }

  void sweep(Side to, bool to_the_end) {
    const Side from = opposite(to);
    const Index front = queue_front(from);
    const Index patience = to_the_end ? graph_.n : bounded_patience(front);
    State now{.weights = cut_->weights, .size = cut_->size, .moves = 0, .near = near_count_};
    State best = now;
    float best_cost = cost();
    Index unreached = 0;
    while (now.moves - best.moves < patience && now.weights[from] > 0 &&
           !(is_lopsided(now.weights, from) && now.size > best.size)) {
      const Index v = queue_.pop();
      if (v == none) {  // A component is used up: go on in another.
        while (cut_->sides[unreached] != from) ++unreached;
        approach(unreached, from, now);
        continue;
      }
      move(v, to, now);
      const float cost = bisection_cost(now.size, now.weights);
      if (cost < best_cost && now.weights[from] > 0) {
        best_cost = cost;
        best = now;
      }
    }
    for (Index k = best.moves; k < now.moves; ++k) cut_->sides[moved_[k]] = from;
    for (Index k = best.near; k < now.near; ++k) cut_->near[near_[k]] = false;
    near_count_ = best.near;
    cut_->weights = best.weights;
    cut_->size = best.size;
  }

 private:
  struct State {
    SideWeights weights;
    float size;
    Index moves;  ///< The length of `moved_`.
    Index near;   ///< The length of `near_`.
  };

  /// Sets the gain of v, which lies on `side`, and returns the weight of its edges across the cut.
  float rate(Index v, Side side) {
    const Vertex& vertex = graph_.vertices[v];
    float all = 0;
    float across = 0;
    for (Offset edge = vertex.first; edge < vertex.first + vertex.degree; ++edge) {
      const float weight = graph_.edge_weight(edge);
      all += weight;
      across += weight * static_cast<float>(cut_->sides[graph_.neighbours[edge]] ^ side);
    }
    gains_[v] = (2 * across) - all;
    return across;
  }

  /// Queues the vertices on `from` that have cut edges, and returns their number.
  Index queue_front(Side from) {
    queue_.clear();
    Index front = 0;
    for (const Index v : near_.first(std::exchange(near_count_, 0))) {
      if (cut_->sides[v] == from) {
        cut_->near[v] = rate(v, from) > 0;
        if (!cut_->near[v]) continue;
        queue_.insert(v, gains_[v]);
        ++front;
      }
      near_[near_count_++] = v;
    }
    return front;
  }

  void approach(Index v, Side from, State& state) {
    cut_->near[v] = true;
    near_[state.near++] = v;
    rate(v, from);
    queue_.insert(v, gains_[v]);
  }

  void move(Index v, Side to, State& state) {
    const Side from = opposite(to);
    const Vertex vertex = graph_.vertices[v];
    cut_->sides[v] = to;
    moved_[state.moves++] = v;
    state.weights[from] -= vertex.weight;
    state.weights[to] += vertex.weight;
    state.size -= gains_[v];
    Index touched = 0;
    for (Index k = 0; k < vertex.degree; ++k) {
      touched_[touched] = k;
      touched += cut_->sides[graph_.neighbours[vertex.first + k]] == from ? 1 : 0;
    }
    for (const Index k : touched_.first(touched)) {
      const Index u = graph_.neighbours[vertex.first + k];
      if (cut_->near[u]) {
        gains_[u] += 2 * graph_.edge_weight(vertex.first + k);
        queue_.update(u, gains_[u]);
      } else {
        approach(u, from, state);
      }
    }
  }

  Subgraph graph_;
  EdgeCut* cut_;
  GainQueue queue_;         ///< Holds the near vertices on the shrinking side.
  std::span<float> gains_;  ///< The weight of cut edges that a move would save.
  std::span<Index> near_;
  std::span<Index> moved_;
  std::span<Index> touched_;
  Index near_count_ = 0;
};

}  // namespace

void refine(const Subgraph& graph, EdgeCut& cut, Team& team) {
  Scratch scratch(team);
  CutSweeper sweeper(graph, cut, scratch);
  sweep_until_stuck(sweeper, cut.weights);
}

void grow(const Subgraph& graph, Index start, EdgeCut& cut, Team& team) {
  const Vertex& vertex = graph.vertices[start];
  std::ranges::fill(cut.sides, right);
  std::ranges::fill(cut.near, false);
  cut.sides[start] = left;
  cut.near[start] = true;
  cut.weights = {vertex.weight, graph.weight - vertex.weight, 0};
  cut.size = 0;
  for (Offset edge = vertex.first; edge < vertex.first + vertex.degree; ++edge) {
    cut.near[graph.neighbours[edge]] = true;
    cut.size += graph.edge_weight(edge);
  }
  Scratch scratch(team);
  CutSweeper sweeper(graph, cut, scratch);
  sweeper.sweep(left, true);
  sweep_until_stuck(sweeper, cut.weights);
}

void cover(const Subgraph& graph, const EdgeCut& cut, Separator& separator) {
  std::ranges::copy(cut.sides, separator.sides.begin());
  separator.weights = cut.weights;
  const Side heavier = cut.weights[left] > cut.weights[right] ? left : right;
  const auto is_across = [&](Index u) { return cut.sides[u] != heavier; };
  for (Index v = 0; v < graph.n; ++v) {
    if (!cut.near[v] || is_across(v) || std::ranges::none_of(graph.adjacent(v), is_across))
      continue;
    separator.sides[v] = middle;
    separator.weights[heavier] -= graph.vertices[v].weight;
    separator.weights[middle] += graph.vertices[v].weight;
  }
}

}  // namespace corbel::dissection
