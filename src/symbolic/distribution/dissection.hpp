// Minimum degree sweeps along a band or a beam. That takes the fewest flops, but makes the tree a
// chain of small fronts, which leaves the whole factor on one rank.
#pragma once

#include <optional>

#include "symbolic/analysis.hpp"

namespace corbel::distribution {

/// Another analysis, by nested dissection, if that lightens the busiest rank. `structure` and
/// `ordering` are what the request gave. An ordering that the request names is kept.
std::optional<Analysis> dissect_for_ranks(const Pattern& pattern, const AnalysisRequest& request,
                                          const Structure& structure, Ordering ordering, int ranks);

}  // namespace corbel::distribution
