// What the elimination of some fronts found.
#pragma once

#include <algorithm>
#include <cmath>

#include "numeric/factors.hpp"

namespace corbel::distributed {

inline void merge(FactorSummary& total, const FactorSummary& part) {
  if (part.pivoting == Pivoting::local) total.pivoting = Pivoting::local;
  if (part.failed_position != none &&
      (total.failed_position == none || part.failed_position < total.failed_position)) {
    total.failed_position = part.failed_position;
  }
  total.negative += part.negative;
  total.null += part.null;
  total.perturbed += part.perturbed;
  total.delayed += part.delayed;
  total.smallest_pivot = std::min(total.smallest_pivot, part.smallest_pivot);
  total.growth = std::isnan(part.growth) ? HUGE_VAL : std::max(total.growth, part.growth);
}

inline void merge(Determinant& total, const Determinant& part) {
  total.phase *= part.phase;
  total.log_magnitude += part.log_magnitude;
}

/// What merging leaves unchanged.
inline constexpr FactorSummary empty_summary{.pivoting = Pivoting::delayed};

}  // namespace corbel::distributed
