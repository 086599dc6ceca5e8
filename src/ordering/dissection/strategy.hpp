// The choice of a separator for each part: which methods to try on it, and how hard.
//
// The top separators decide most of the flops, and are sought while threads are idle, so there all
// methods compete. Further down only those that did well are kept.
#pragma once

#include "ordering/dissection/parts.hpp"
#include "ordering/dissection/separator.hpp"

namespace corbel::dissection {

/// What a part learns from its ancestors.
struct Heritage {
  std::uint32_t seed = 0;
  /// Whether an ancestor was connected, and so had its distances measured.
  bool surveyed = false;
  /// Rises when a level set beats the multilevel separators, and falls when it loses clearly.
  Index level_set_credit = 0;
  /// log(cost) / log(weight) at the last such contest: what a level set must keep to, unopposed.
  float exponent = 0;
  bool refines_level_sets = false;
  /// The product of the ratios of the cost when guided by edges to that when guided by vertices.
  float edge_guide_ratio = 1;
  /// The weight of the parent's separator; none until there has been one.
  Index parent_separator = none;

  [[nodiscard]] bool needs_distances() const;
};

/// Separates `part`, of a graph of `whole_n` vertices, and updates `heritage` for its children.
/// The result lives in `scratch`. One of its sides is empty if the part is close to a clique.
Separator separate(const Part& part, Index whole_n, Heritage& heritage, Team& team,
                   Scratch& scratch);

}  // namespace corbel::dissection
