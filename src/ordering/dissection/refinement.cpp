// A sweep pushes the separator one way: its vertices move to one side, best gain first, and pull in
// their neighbours from the other. Gains then only rise, and no vertex moves twice. The sweep goes
// on past local minima for a while, and is undone back to the best separator that it met.
#include "ordering/dissection/refinement.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace corbel::dissection {
namespace {

/// A sweep gives up after so many moves without a better separator, for each vertex of it.
constexpr float patience_per_vertex = 1.0F;
constexpr Index least_patience = 8;
constexpr Index most_patience = 400;
constexpr int most_sweeps = 12;
/// A sweep that lowers the cost by less than this fraction counts as fruitless.
constexpr float least_progress = 0.002F;

/// Vertices by rounded gain, the latest first among equals, so that a sweep keeps to one place.
class GainQueue {
 public:
  GainQueue(const Subgraph& graph, Scratch& scratch)
      : links_(scratch.take<Link>(Offset{graph.n} + bucket_count).data() + bucket_count),
        shift_(static_cast<int>(
            std::bit_width(static_cast<unsigned>(graph.weight / graph.n / steps_per_vertex)))) {}

  void clear() {
    for (Index head = -bucket_count; head < 0; ++head) links_[head] = {head, head};
    top_ = -bucket_count;
  }

  void insert(Index v, Index gain) {
    const Index head = std::clamp((gain >> shift_) - gaining_buckets, -bucket_count, -1);
    const Index next = std::exchange(links_[head].next, v);
    links_[v] = {.previous = head, .next = next};
    links_[next].previous = v;
    top_ = std::max(top_, head);
  }

  void remove(Index v) {
    const Link link = links_[v];
    links_[link.previous].next = link.next;
    links_[link.next].previous = link.previous;
  }

  /// Removes and returns the best vertex, or none.
  Index pop() {
    for (; links_[top_].next == top_; --top_) {
      if (top_ == -bucket_count) return none;
    }
    const Index v = links_[top_].next;
    remove(v);
    return v;
  }

 private:
  struct Link {
    Index previous;
    Index next;
  };

  static constexpr Index bucket_count = 96;
  static constexpr Index gaining_buckets = 24;
  /// Gains are told apart to between this many steps, and half as many, in a vertex's mean weight.
  static constexpr Index steps_per_vertex = 8;

  Link* links_;  ///< Circular lists, whose heads have the negative indices.
  int shift_;
  Index top_ = -bucket_count;
};

class Sweeper {
 public:
  Sweeper(const Subgraph& graph, Separator& separator, Scratch& scratch)
      : graph_(graph),
        sides_(separator.sides),
        weights_(&separator.weights),
        queue_(graph, scratch),
        gains_(scratch.take<Index>(graph.n)),
        members_(scratch.take<Index>(graph.n)),
        moved_(scratch.take<Index>(graph.n)),
        touched_(scratch.take<Index>(graph.n)) {
    for (Index v = 0; v < graph.n; ++v) {
      if (sides_[v] == middle) members_[member_count_++] = v;
    }
  }

  void sweep_until_stuck() {
    Side to = (*weights_)[left] < (*weights_)[right] ? left : right;
    for (int count = 0, fruitless = 0; count < most_sweeps && fruitless < 2; ++count) {
      const float before = separator_cost(*weights_);
      const auto patience =
          static_cast<Index>(patience_per_vertex * static_cast<float>(member_count_));
      sweep(to, std::clamp(patience, least_patience, most_patience));
      fruitless = separator_cost(*weights_) < before * (1 - least_progress) ? 0 : fruitless + 1;
      to = opposite(to);
    }
  }

  void sweep(Side to, Index patience) {
    const Side from = opposite(to);
    queue_.clear();
    for (const Index v : members_.first(member_count_)) {
      Index gain = graph_.vertices[v].weight;
      for (const Index u : graph_.adjacent(v)) gain -= weight_if_on(from, u);
      gains_[v] = gain;
      queue_.insert(v, gain);
    }
    State now{.weights = *weights_, .moves = 0, .members = member_count_};
    State best = now;
    float best_cost = separator_cost(now.weights);
    Index unreached = 0;
    while (now.moves - best.moves < patience && !is_hopeless(now, best, from)) {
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

  /// Whether the shrinking side is so small that no later separator is likely to be better.
  static bool is_hopeless(const State& now, const State& best, Side from) {
    constexpr Index lopsided = 3;
    return now.weights[from] == 0 || (now.weights[from] < now.weights[opposite(from)] / lopsided &&
                                      now.weights[middle] > best.weights[middle]);
  }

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
      queue_.remove(u);
      queue_.insert(u, gains_[u]);
    }
    gains_[v] = gain;
    queue_.insert(v, gain);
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
  Sweeper(graph, separator, scratch).sweep_until_stuck();
}

void grow_separator(const Subgraph& graph, Index start, Separator& separator, Team& team) {
  std::ranges::fill(separator.sides, right);
  separator.sides[start] = middle;
  const Index weight = graph.vertices[start].weight;
  separator.weights = {0, graph.weight - weight, weight};
  Scratch scratch(team);
  Sweeper sweeper(graph, separator, scratch);
  sweeper.sweep(left, graph.n);
  sweeper.sweep_until_stuck();
}

}  // namespace corbel::dissection
