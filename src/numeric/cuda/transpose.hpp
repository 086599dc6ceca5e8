// The pattern of Aᵀ, and where its values come from.
#pragma once

#include "core/pattern.hpp"

namespace corbel::cuda {

struct Transposition {
  Pattern pattern;
  /// From A's values in pattern order.
  ValueMap map;
};

Transposition transpose(const Pattern& pattern, int threads);

}  // namespace corbel::cuda
