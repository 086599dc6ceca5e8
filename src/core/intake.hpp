// From a pattern in any of the caller's forms to a Pattern and a ValueMap.
#pragma once

#include <corbel/matrix.hpp>

#include "core/pattern.hpp"

namespace corbel {

struct Intake {
  Pattern pattern;
  ValueMap map;
};

/// Checks and converts a pattern in host memory. With `whole_diagonal`, diagonal entries that the
/// caller lacks are added, with no source. The result does not depend on `threads`.
Intake take_in(const SparsePattern& given, bool whole_diagonal, int threads);

}  // namespace corbel
