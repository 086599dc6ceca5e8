// The block A₁₁ that a border leaves, as a matrix of its own for the matching.
#pragma once

#include "solver/preparation.hpp"

namespace corbel {

class Interior {
 public:
  /// `magnitudes` are A's, in pattern order. They and the pattern must outlive this object.
  Interior(const Pattern& whole, std::span<const double> magnitudes, std::span<const Index> border);

  [[nodiscard]] const Pattern& pattern() const { return pattern_; }
  [[nodiscard]] std::span<const double> magnitudes() const { return magnitudes_; }

  /// The same preparation in A's numbering. The border stays in place, and is scaled so that its
  /// entries do not outweigh those of A₁₁.
  [[nodiscard]] Preparation extend(const Preparation& of_interior, bool symmetric) const;

 private:
  void scale_border(Scaling& scaling) const;

  const Pattern& whole_;
  std::span<const double> whole_magnitudes_;
  Array<Index> inner_of_;  ///< row of A -> row of A₁₁, or `none`
  Array<Index> outer_of_;
  Pattern pattern_;
  Array<double> magnitudes_;
};

}  // namespace corbel
