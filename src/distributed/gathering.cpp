#include "distributed/gathering.hpp"

#include <algorithm>
#include <bit>

#include "core/given_pattern.hpp"
#include "core/system.hpp"
#include "solver/memory.hpp"
#include "solver/rank_estimate.hpp"
#include "symbolic/distribution/dissection.hpp"

namespace corbel::distributed {
namespace {

constexpr int dropped_bits = 32;

/// Puts each rank's array in its range of rank 0's, which is returned; the others get nothing.
template <class E>
Array<E> concatenate(const comm::Group& group, const Partition& ranges, std::span<const E> mine) {
  Array<E> all;
  std::vector<comm::Incoming> receives;
  if (group.rank() == 0) {
    require_host_memory("the graph", static_cast<double>(ranges.starts.back()) * sizeof(E));
    system::resize_large(all, ranges.starts.back());
    for (int rank = 0; rank < group.size(); ++rank) {
      receives.push_back({rank, all.data() + ranges.starts[rank], ranges.count(rank) * sizeof(E)});
    }
  }
  const comm::Outgoing send{0, mine.data(), mine.size_bytes()};
  group.exchange({&send, 1}, receives);
  return all;
}

/// Only rank 0 gets it.
Pattern gather_graph(const comm::Group& group, const Cross& cross, int threads) {
  const Pattern& part = *cross.pattern;
  const Offset first = cross.first_own_entry();
  Array<Offset> starts(cross.own);
  for (Index i = 0; i < cross.own; ++i) {
    starts[i] = part.starts[cross.first_own + i] - first + cross.entries.starts[group.rank()];
  }
  Array<Index> columns;
  system::resize_large(columns, cross.own_entries());
  parallel_for(threads, cross.own_entries(), entry_grain,
               [&](Offset k) { columns[k] = (*cross.names)[part.columns[first + k]]; });
  Pattern whole{cross.n(), concatenate<Offset>(group, cross.rows, starts),
                concatenate<Index>(group, cross.entries, columns)};
  whole.starts.push_back(cross.entries.starts.back());
  return whole;
}

/// What all ranks are told of an analysis, but for its arrays.
struct Counts {
  Offset factor_nonzeros = 0;
  double cholesky_flops = 0;
  Index fronts = 0;
  Ordering ordering = Ordering::automatic;
};

/// Returns rank 0's own.
distribution::Share send_shares(const comm::Group& group, const Structure& structure,
                                const AnalysisRequest& request) {
  const distribution::ShareMaker maker(
      structure, distribution::distribute(structure, group.size(), request.device),
      request.threads);
  for (int rank = 1; rank < group.size(); ++rank) {
    const Array<std::byte> bytes = distribution::pack(maker.share(rank));
    const std::size_t size = bytes.size();
    group.send(&size, 1, rank);
    group.send(bytes.data(), size, rank);
  }
  return maker.share(0);
}

distribution::Share receive_share(const comm::Group& group) {
  std::size_t size = 0;
  group.receive(&size, 1, 0);
  Array<std::byte> bytes;
  system::resize_large(bytes, size);
  group.receive(bytes.data(), size, 0);
  return distribution::unpack(bytes);
}

}  // namespace

ShortMagnitude shorten(double magnitude) {
  const auto upper =
      static_cast<ShortMagnitude>(std::bit_cast<std::uint64_t>(magnitude) >> dropped_bits);
  return std::max<ShortMagnitude>(upper, magnitude > 0 ? 1 : 0);
}

Preparation match_on_first_rank(const comm::Group& group, const Cross& cross, Kind kind,
                                std::span<const ShortMagnitude> magnitudes, int threads) {
  const Pattern graph = gather_graph(group, cross, threads);
  Array<ShortMagnitude> all = concatenate(group, cross.entries, magnitudes);
  Preparation preparation;
  if (group.rank() == 0) {
    Array<double> wide(all.size());
    std::ranges::transform(all, wide.begin(), [](std::uint64_t upper) {
      return std::bit_cast<double>(upper << dropped_bits);
    });
    all = Array<ShortMagnitude>();
    preparation = match(kind, graph, wide, threads);
  }
  for (Array<int>* array : {&preparation.scaling.rows, &preparation.scaling.columns,
                            &preparation.row_of_column, &preparation.partner}) {
    group.broadcast_vector(*array, 0);
  }
  return preparation;
}

RankAnalysis analyse_on_first_rank(const comm::Group& group, const Cross& cross,
                                   const AnalysisRequest& request, bool is_matched) {
  RankAnalysis result;
  Structure outline;
  Counts counts;
  if (Pattern graph = gather_graph(group, cross, request.threads); group.rank() == 0) {
    Analysis analysis = analyse_pattern(graph, request);
    Structure& structure = analysis.structure;
    if (auto dissected = distribution::dissect_for_ranks(graph, request, structure,
                                                         analysis.ordering, group.size()))
      analysis = std::move(*dissected);
    result.gathered_bytes = gathered_bytes(graph, structure, is_matched);
    graph = {};
    result.share =
        std::make_shared<const distribution::Share>(send_shares(group, structure, request));
    counts = {structure.factor_nonzeros, structure.cholesky_flops, structure.fronts(),
              analysis.ordering};
    outline.row_order = std::move(structure.row_order);
    outline.column_order = std::move(structure.column_order);
  } else {
    result.share = std::make_shared<const distribution::Share>(receive_share(group));
  }
  group.broadcast(&counts, 1, 0);
  group.broadcast_vector(outline.row_order, 0);
  group.broadcast_vector(outline.column_order, 0);
  outline.n = cross.n();
  outline.symmetric = request.symmetric;
  outline.factor_nonzeros = counts.factor_nonzeros;
  outline.cholesky_flops = counts.cholesky_flops;
  result.outline = std::make_shared<const Structure>(std::move(outline));
  result.fronts = counts.fronts;
  result.ordering = counts.ordering;
  return result;
}

}  // namespace corbel::distributed
