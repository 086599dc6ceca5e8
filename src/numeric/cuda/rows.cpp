#include "numeric/cuda/rows.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include "core/parallel.hpp"

namespace corbel::cuda {
namespace {

/// Rows or offsets for one host thread at a time: enough to outweigh waking it.
constexpr Offset grain = Offset{1} << 16;
/// Offsets narrowed and uploaded at a time. Fresh pages for all of them would take longer to fault
/// in than to fill.
constexpr Offset upload_batch = Offset{1} << 21;
/// Blocks make several passes, and so fewer reductions, only while this many remain: several times
/// what the largest card runs at once.
constexpr Offset ample_blocks = 2048;
constexpr Offset most_passes = 16;

Offset length_of(const Pattern& pattern, Offset row) {
  return pattern.starts[row + 1] - pattern.starts[row];
}

/// The fewest lanes for which rows of twice the usual length are still short.
int choose_lane_bits(const Pattern& pattern, int threads) {
  std::vector<Offset> totals(threads);
  parallel_chunks(threads, pattern.n, grain, [&](Offset begin, Offset end, int thread) {
    Offset total = 0;
    for (Offset i = begin; i < end; ++i) {
      total += std::min<Offset>(length_of(pattern, i), segment_entries);
    }
    totals[thread] += total;
  });
  const Offset total = std::accumulate(totals.begin(), totals.end(), Offset{0});
  int bits = 0;
  while (1 << bits < 32 && 2 * total > Offset{pattern.n} * entries_per_lane << bits) ++bits;
  return bits;
}

std::vector<RowSegment> cut_long_rows(const Pattern& pattern, int lane_bits, int threads) {
  std::vector<std::vector<RowSegment>> of_chunks(pattern.n / grain + 1);
  parallel_chunks(threads, pattern.n, grain, [&](Offset begin, Offset end, int /*thread*/) {
    for (auto row = static_cast<Index>(begin); row < end; ++row) {
      const Offset length = length_of(pattern, row);
      if (length <= entries_per_lane << lane_bits) continue;
      const auto count = static_cast<Index>((length + segment_entries - 1) / segment_entries);
      for (Index k = 0; k < count; ++k) of_chunks[begin / grain].push_back({row, k, count});
    }
  });
  std::vector<RowSegment> segments;
  for (const auto& chunk : of_chunks) segments.insert(segments.end(), chunk.begin(), chunk.end());
  return segments;
}

}  // namespace

void DeviceOffsets::assign(std::span<const Offset> host, Offset largest) {
  clear();
  if (largest > std::numeric_limits<std::int32_t>::max()) {
    wide_.assign(host);
    return;
  }
  const auto size = static_cast<Offset>(host.size());
  std::int32_t* device = narrow_.reserve(host.size());
  Array<std::int32_t> batch(std::min(size, upload_batch));
  for (Offset first = 0; first < size; first += upload_batch) {
    const Offset count = std::min(upload_batch, size - first);
    parallel_for(context_.threads(), count, grain,
                 [&](Offset k) { batch[k] = static_cast<std::int32_t>(host[first + k]); });
    context_.upload(device + first, batch.data(), count * sizeof(std::int32_t));
  }
}

void DeviceOffsets::assign(const OffsetArray& host) {
  clear();
  narrow_.assign(host.narrow());
  wide_.assign(host.wide());
}

void DeviceOffsets::clear() noexcept {
  narrow_.clear();
  wide_.clear();
}

DeviceRows::DeviceRows(Context& context, const Pattern& pattern)
    : starts_(context), columns_(context), segments_(context), arrivals_(context) {
  starts_.assign(pattern.starts, pattern.size());
  view_.n = pattern.n;
  view_.starts = starts_.view();
  view_.columns = columns_.assign(pattern.columns);

  const int threads = std::max(1, context.threads());
  view_.lane_bits = choose_lane_bits(pattern, threads);
  std::vector<RowSegment> segments = cut_long_rows(pattern, view_.lane_bits, threads);
  const auto whole = std::stable_partition(segments.begin(), segments.end(),
                                           [](const RowSegment& cut) { return cut.count > 1; });
  view_.segments = segments_.assign(segments);
  view_.segment_count = static_cast<Index>(segments.size());
  view_.split_segments = static_cast<Index>(whole - segments.begin());
  view_.segment_blocks = (view_.segment_count + spmv_warps - 1) / spmv_warps;

  const Offset tiles = ((Offset{pattern.n} << view_.lane_bits) + spmv_threads - 1) / spmv_threads;
  view_.passes = static_cast<int>(std::clamp<Offset>(tiles / ample_blocks, 1, most_passes));
  view_.blocks =
      view_.segment_blocks + static_cast<unsigned>((tiles + view_.passes - 1) / view_.passes);

  const std::size_t counters = std::size_t{arrival_sets} * view_.split_segments;
  context.fill(arrivals_.reserve(counters), 0, counters * sizeof(unsigned));
}

}  // namespace corbel::cuda
