// What each of several ranks will spend: on its share of the factors, and on its rows of A.
#pragma once

#include <corbel/report.hpp>

#include <vector>

#include "solver/problem.hpp"
#include "symbolic/analysis.hpp"
#include "symbolic/distribution/share.hpp"

namespace corbel {

/// What a rank holds beside its share of the factors.
struct RankLoad {
  Offset rows = 0;
  Offset entries = 0;         ///< of A
  Offset plan_bytes = 0;      ///< of patterns, maps and routes
  Offset analysis_bytes = 0;  ///< the most during the analysis
};

struct RankCost {
  MemoryEstimate memory;
  RankEstimate summary;
  Offset device_minimum = 0;
};

/// `device` is `cpu` or `gpu`, and `scalar_bytes` is for A. A `gpu_room` of 0 is unlimited.
RankCost estimate_rank(const distribution::Share& share, const RankLoad& load, Device device,
                       Offset gpu_room, int scalar_bytes, const Settings& settings);

/// What rank 0 holds of the whole matrix while it analyses, or while it matches.
Offset gathered_bytes(const Pattern& graph, const Structure& structure, bool is_matched);

/// For a matrix that rank 0 gives whole, and that this process has analysed alone.
std::vector<RankEstimate> estimate_ranks(const Problem& problem, const AnalysisRequest& request,
                                         const Structure& alone, Ordering ordering, bool is_matched,
                                         int ranks, int scalar_bytes, const Settings& settings);

}  // namespace corbel
