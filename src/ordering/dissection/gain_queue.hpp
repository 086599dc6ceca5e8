// The priority queue of refinement.
#pragma once

#include <algorithm>
#include <utility>

#include "ordering/dissection/team.hpp"

namespace corbel::dissection {

/// Vertices by rounded gain, the latest first among equals, so that a sweep keeps to one place.
class GainQueue {
 public:
  /// `unit` is the size of a typical gain.
  GainQueue(Index n, float unit, Scratch& scratch)
      : links_(scratch.take<Link>(Offset{n} + bucket_count).data() + bucket_count),
        scale_(steps_per_unit / unit) {}

  void clear() {
    for (Index head = -bucket_count; head < 0; ++head) links_[head] = {head, head};
    top_ = -bucket_count;
  }

  void insert(Index v, float gain) {
    const auto head = static_cast<Index>(
        std::max(std::min((gain * scale_) - gaining_buckets, -1.0F), -float{bucket_count}));
    const Index next = std::exchange(links_[head].next, v);
    links_[v] = {.previous = head, .next = next};
    links_[next].previous = v;
    top_ = std::max(top_, head);
  }

  /// `v` must be in the queue.
  void update(Index v, float gain) {
    remove(v);
    insert(v, gain);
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
  static constexpr float steps_per_unit = 4;

  void remove(Index v) {
    const Link link = links_[v];
    links_[link.previous].next = link.next;
    links_[link.next].previous = link.previous;
  }

  Link* links_;  ///< Circular lists, whose heads have the negative indices.
  float scale_;
  Index top_ = -bucket_count;
};

}  // namespace corbel::dissection
