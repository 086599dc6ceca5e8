// The two steps that rank 0 takes for all: matching and analysis. It keeps nothing of them.
#pragma once

#include <corbel/report.hpp>

#include <cstdint>
#include <memory>
#include <span>

#include "numeric/distributed/executor/cross.hpp"
#include "solver/preparation.hpp"
#include "symbolic/analysis.hpp"
#include "symbolic/distribution/share.hpp"

namespace corbel::distributed {

/// The upper half of a double: the size of a float, with a range that needs no scaling.
using ShortMagnitude = std::uint32_t;
/// Only zero becomes zero.
ShortMagnitude shorten(double magnitude);

/// Collective. `magnitudes` are those of the own rows' entries.
Preparation match_on_first_rank(const comm::Group& group, const Cross& cross, Kind kind,
                                std::span<const ShortMagnitude> magnitudes, int threads);

/// What each rank learns of an analysis.
struct RankAnalysis {
  /// Of the whole matrix, with its orders and its counts but no fronts.
  std::shared_ptr<const Structure> outline;
  Index fronts = 0;
  Ordering ordering = Ordering::automatic;
  std::shared_ptr<const distribution::Share> share;
  /// What this rank held of the whole matrix meanwhile.
  Offset gathered_bytes = 0;
};

/// Collective. `is_matched` says that the matching's memory is to be counted.
RankAnalysis analyse_on_first_rank(const comm::Group& group, const Cross& cross,
                                   const AnalysisRequest& request, bool is_matched);

}  // namespace corbel::distributed
