// A forest's nodes, grouped by their distance from the root.
#pragma once

#include <span>
#include <vector>

#include "core/types.hpp"

namespace corbel::schedule {

/// Each node's distance from its root. Its parent comes after it, or is `none`.
Array<Index> depths(std::span<const Index> parent);

/// The deepest level comes first, so every node's parent is in the next one.
class Levels {
 public:
  /// Each node's parent comes after it, or is `none`.
  explicit Levels(std::span<const Index> parent);

  /// Of a part of a forest, by the depths in the whole. Nodes of depth `none` are left out, and so
  /// are the levels that have no node.
  static Levels by_depth(std::span<const Index> depth);

  [[nodiscard]] Index count() const { return static_cast<Index>(starts_.size()) - 1; }
  /// Ascending.
  [[nodiscard]] std::span<const Index> operator[](Index level) const {
    return {nodes_.data() + starts_[level], nodes_.data() + starts_[level + 1]};
  }

 private:
  Levels() = default;

  std::vector<Index> starts_;
  Array<Index> nodes_;
};

}  // namespace corbel::schedule
