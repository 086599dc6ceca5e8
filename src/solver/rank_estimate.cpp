#include "solver/rank_estimate.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/interruption.hpp"
#include "solver/bytes_of.hpp"
#include "solver/row_ranges.hpp"
#include "solver/share_forecast.hpp"
#include "symbolic/distribution/dissection.hpp"

namespace corbel {
namespace {

/// Far beyond any job, and still few enough to list.
constexpr int most_ranks = 1 << 20;
/// b, x, the residual, x with its halo, and the sweeps' copy.
constexpr Offset vectors_per_solve = 5;
/// The magnitudes in double precision, and the matching's costs with their rows.
constexpr Offset matching_bytes_per_entry = 24;
/// Each end of a tie in a route.
constexpr Offset tie_end_bytes = 4;
/// A row's start and its name.
constexpr Offset cross_bytes_per_row = 12;

/// A rank's cross with its maps and routes, if it gives `given` of the entries that crosses hold.
Offset input_bytes(const Problem& problem, const CrossSize& cross, Offset given) {
  const ValueMap& map = *problem.map;
  const auto scaled = [&](Offset whole, Offset entries) {
    const auto all = static_cast<double>(std::max<Offset>(problem.pattern->size(), 1));
    return static_cast<Offset>(
        std::ceil(static_cast<double>(whole) * (static_cast<double>(entries) / all)));
  };
  const Offset indices = cross.own + cross.halo;
  const Offset tie_ends = indices + cross.own + cross.lent + scaled(map.given, given);
  const Offset shift = problem.shift.empty() ? 0 : indices * Offset{sizeof(double)};
  return (indices + 1) * cross_bytes_per_row + cross.entries * Offset{sizeof(Index)} + shift +
         scaled(bytes_of(map.starts, map.sources), cross.entries) + tie_ends * tie_end_bytes;
}

}  // namespace

RankCost estimate_rank(const distribution::Share& share, const RankLoad& load, Device device,
                       Offset gpu_room, int scalar_bytes, const Settings& settings) {
  const int factor_bytes = settings.precision == Precision::mixed ? scalar_bytes / 2 : scalar_bytes;
  const ShareForecast factors =
      forecast_share(share, device, factor_bytes, settings.threads, gpu_room);
  const Offset values = load.entries * scalar_bytes;
  // A scaled copy of the own entries is made for each factorization.
  const Offset scaled = (load.entries + std::ssize(share.sources)) * factor_bytes;
  const bool is_cpu = device == Device::cpu;
  // The plan and the forecast both count the share.
  const Offset held =
      load.plan_bytes + values + scaled + factors.host_bytes - distribution::packed_size(share) +
      load.rows * vectors_per_solve * scalar_bytes + (is_cpu ? factors.factor_bytes : 0);
  // New values are there as they arrive, and in pattern order.
  MemoryEstimate memory{0, 0, held, std::max(held + 2 * values, load.analysis_bytes)};
  if (!is_cpu) memory.device_permanent = memory.device_peak = factors.factor_bytes;
  const Offset peak = is_cpu ? std::max(held, load.analysis_bytes) : factors.factor_bytes;
  const Offset entries_sent =
      std::ssize(share.sources) * factor_bytes * (share.ranks - 1) / share.ranks;
  return {memory,
          {peak, memory.host_peak, factors.flops, factors.sent_bytes + entries_sent},
          is_cpu ? 0 : factors.minimum_bytes};
}

Offset gathered_bytes(const Pattern& graph, const Structure& structure, bool is_matched) {
  const Structure& s = structure;
  // Cutting shares takes the inverse of the slots too.
  const Offset analysis =
      bytes_of(s.row_order, s.column_order, s.pivot_starts, s.parent, s.child_starts, s.child_list,
               s.update_starts, s.update_positions, s.update_in_parent, s.entry_starts, s.entries) +
      2 * static_cast<Offset>(s.slots.size_bytes());
  return bytes_of(graph.starts, graph.columns) +
         std::max(analysis, is_matched ? graph.size() * matching_bytes_per_entry : 0);
}

std::vector<RankEstimate> estimate_ranks(const Problem& problem, const AnalysisRequest& request,
                                         const Structure& alone, Ordering ordering, bool is_matched,
                                         int ranks, int scalar_bytes, const Settings& settings) {
  if (ranks < 1 || ranks > most_ranks) {
    throw InputError(
        fmt::format("the number of ranks is {}; it must be from 1 to {}", ranks, most_ranks));
  }
  if (alone.border > 0) throw InputError("several ranks cannot make a Schur complement");
  const auto dissected =
      distribution::dissect_for_ranks(*problem.pattern, request, alone, ordering, ranks);
  const Structure& structure = dissected ? dissected->structure : alone;
  const Device device = request.device;
  const std::vector<CrossSize> crosses = measure_crosses(*problem.pattern, ranks);
  const Offset routes = structure.row_order == structure.column_order ? 1 : 2;
  Offset all_entries = 0;
  for (const CrossSize& cross : crosses) all_entries += cross.entries;
  const Offset most_entries = std::ranges::max(crosses, {}, &CrossSize::entries).entries;
  const distribution::ShareMaker maker(
      structure, distribution::distribute(structure, ranks, device), settings.threads);
  std::vector<RankEstimate> estimates;
  for (int rank = 0; rank < ranks; ++rank) {
    Interruption::poll();
    const distribution::Share share = maker.share(rank);
    const CrossSize& cross = crosses[rank];
    // Rank 0 may give all entries, and the others as many as the largest cross has.
    const Offset input = input_bytes(problem, cross, rank == 0 ? all_entries : most_entries);
    // Each entry and row of the share is tied to its owner, and each of the cross to some share.
    const Offset tie_ends = std::ssize(share.sources) + cross.entries +
                            routes * (std::ssize(share.positions) + cross.own);
    const Offset plan = input + distribution::packed_size(share) + tie_ends * tie_end_bytes +
                        bytes_of(structure.row_order, structure.column_order);
    const Offset gathered = rank == 0 ? gathered_bytes(*problem.pattern, structure, is_matched) : 0;
    const RankLoad load{cross.own, cross.entries, plan, input + gathered};
    estimates.push_back(
        estimate_rank(share, load, device, settings.memory_limit, scalar_bytes, settings).summary);
  }
  return estimates;
}

}  // namespace corbel
