// A sweep moves separator vertices to one side, and pulls in their neighbours from the other.
#include "ordering/dissection/separator.hpp"

#include <algorithm>

#include "ordering/dissection/gain_queue.hpp"
#include "ordering/dissection/sweeps.hpp"

namespace corbel::dissection {
namespace {

/// Enough fruitless moves to carry a separator over a few layers of a mesh, to a thinner place.
constexpr Offset patience_per_vertex = 5;

class SeparatorSweeper {
 public:
  SeparatorSweeper(const Subgraph& graph, Separator& separator, Scratch& scratch)
      : graph_(graph),
        sides_(separator.sides),
        weights_(&separator.weights),
        queue_(graph.n, static_cast<float>(graph.weight) / static_cast<float>(graph.n), scratch),
        gains_(scratch.take<Index>(graph.n)),
        members_(scratch.take<Index>(graph.n)),
        moved_(scratch.take<Index>(graph.n)),
        touched_(scratch.take<Index>(graph.n)) {
    for (Index v = 0; v < graph.n; ++v) {
      if (sides_[v] == middle) members_[member_count_++] = v;
    }
  }

  [[nodiscard]] float cost() const { return separator_cost(*weights_); }

  void sweep(Side to, bool to_the_end) {
    const Index patience =
        to_the_end ? graph_.n : bounded_patience(patience_per_vertex * member_count_);
    const Side from = opposite(to);
    queue_.clear();
    for (const Index v : members_.first(member_count_)) {
      Index gain = graph_.vertices[v].weight;
      for (const Index u : graph_.adjacent(v)) gain -= weight_if_on(from, u);
      gains_[v] = gain;
      queue_.insert(v, static_cast<float>(gain));
    }
    State now{.weights = *weights_, .moves = 0, .members = member_count_};
    State best = now;
    float best_cost = separator_cost(now.weights);
    Index unreached = 0;
    while (now.moves - best.moves < patience && now.weights[from] > 0 &&
           !(is_lopsided(now.weights, from) && now.weights[middle] > best.weights[middle])) {
      if (const Index v = queue_.pop(); v != none) {
        move(v, to, now);
      } else {  // A component is used up: go on in another.
        while (sides_[unreached] != from) ++unreached;
        pull(unreached, from, now);
      }
      if (const float cost = separator_cost(now.weights); cost < best_cost) {
        best_cost = cost;
        best = now;
      }
    }
    rewind(now, best, from);
  }

 private:
  struct State {
    SideWeights weights;
    Index moves;    ///< The length of `moved_`.
    Index members;  ///< The length of `members_`.
  };

  [[nodiscard]] Index weight_if_on(Side side, Index v) const {
    return graph_.vertices[v].weight & -static_cast<Index>(sides_[v] == side);
  }

  void move(Index v, Side to, State& state) {
    const Side from = opposite(to);
    const Index weight = graph_.vertices[v].weight;
    sides_[v] = to;
    moved_[state.moves++] = v;
    state.weights[middle] -= weight;
    state.weights[to] += weight;
    if (gains_[v] == weight) return;
    for (const Index u : graph_.adjacent(v)) {
      if (sides_[u] == from) pull(u, from, state);
    }
  }

  void pull(Index v, Side from, State& state) {
    const Index weight = graph_.vertices[v].weight;
    sides_[v] = middle;
    members_[state.members++] = v;
    state.weights[from] -= weight;
    state.weights[middle] += weight;
    Index gain = weight;
    Index touched = 0;
    for (const Index u : graph_.adjacent(v)) {
      gain -= weight_if_on(from, u);
      touched_[touched] = u;
      touched += sides_[u] == middle ? 1 : 0;
    }
    for (const Index u : touched_.first(touched)) {
      gains_[u] += weight;
      queue_.update(u, static_cast<float>(gains_[u]));
    }
    gains_[v] = gain;
    queue_.insert(v, static_cast<float>(gain));
  }

  void rewind(const State& now, const State& best, Side from) {
    for (Index k = best.moves; k < now.moves; ++k) sides_[moved_[k]] = middle;
    for (Index k = best.members; k < now.members; ++k) sides_[members_[k]] = from;
    *weights_ = best.weights;
    member_count_ = 0;
    for (const Index v : members_.first(best.members)) {
      members_[member_count_] = v;
      member_count_ += sides_[v] == middle ? 1 : 0;
    }
  }

  Subgraph graph_;
  std::span<Side> sides_;
  SideWeights* weights_;
  GainQueue queue_;
  std::span<Index> gains_;    ///< For separator vertices, the weight that a move would save.
  std::span<Index> members_;  ///< The separator, then the vertices that the sweep has pulled in.
  std::span<Index> moved_;
  std::span<Index> touched_;
  Index member_count_ = 0;
};

}  // namespace

void refine(const Subgraph& graph, Separator& separator, Team& team) {
  Scratch scratch(team);
  SeparatorSweeper sweeper(graph, separator, scratch);
  sweep_until_stuck(sweeper, separator.weights);
}

void grow(const Subgraph& graph, Index start, Separator& separator, Team& team) {
  std::ranges::fill(separator.sides, right);
  separator.sides[start] = middle;
  const Index weight = graph.vertices[start].weight;
  separator.weights = {0, graph.weight - weight, weight};
  Scratch scratch(team);
  SeparatorSweeper sweeper(graph, separator, scratch);
  sweeper.sweep(left, true);
  sweep_until_stuck(sweeper, separator.weights);
}

}  // namespace corbel::dissection
