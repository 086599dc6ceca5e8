#include "products/csr.hpp"

#include <numeric>

#include <fmt/core.h>

#include "core/find_first.hpp"
#include "numeric/cuda/executor.hpp"
#include "products/region.hpp"

namespace corbel::products {
namespace {

/// Indices for one thread at a time: enough to outweigh waking it.
constexpr Offset grain = Offset{1} << 16;

/// Indices of either width, downloaded if they are in device memory.
class HostIndices {
 public:
  HostIndices(const IndexSpan& span, const char* name, CUstream_st* stream)
      : data_(span.data()), wide_(span.width() == 8) {
    if (span.size() < 0 || (span.size() > 0 && data_ == nullptr)) {
      throw InputError(fmt::format("there are {} {}, at {}; give an array and its length",
                                   span.size(), name, data_));
    }
    if (span.size() > 0 && cuda::is_device_memory(data_)) {
      copy_.resize(pieces(span.size() * span.width(), sizeof(Offset)));
      cuda::copy_bytes(copy_.data(), data_, span.size() * span.width(), stream);
      data_ = copy_.data();
    }
  }

  Offset operator[](Offset k) const {
    return wide_ ? static_cast<const Offset*>(data_)[k] : static_cast<const Index*>(data_)[k];
  }

 private:
  const void* data_;
  bool wide_;
  Array<Offset> copy_;
};

void check_sizes(const GivenCsr& given) {
  if (std::min(given.rows, given.columns) < 0 ||
      std::max(given.rows, given.columns) > largest_dimension) {
    throw InputError(fmt::format("A is {} x {}; each dimension must be from 0 to {}", given.rows,
                                 given.columns, largest_dimension));
  }
  if (given.base != 0 && given.base != 1) {
    throw InputError(fmt::format("the base is {}; it must be 0 or 1", given.base));
  }
  if (given.offsets.size() != given.rows + 1) {
    throw InputError(fmt::format("A has {} rows, so it needs {} offsets, but it has {}", given.rows,
                                 given.rows + 1, given.offsets.size()));
  }
}

}  // namespace

Pattern take_csr(const GivenCsr& given, const ProductOptions& options) {
  check_sizes(given);
  const HostIndices offsets(given.offsets, "offsets", options.stream);
  const HostIndices indices(given.indices, "indices", options.stream);
  const Offset count = given.indices.size();
  const int base = given.base;
  if (offsets[0] != base || offsets[given.rows] != count + base) {
    throw InputError(fmt::format(
        "the offsets run from {} to {}; with base {} and {} indices they must run from {} to {}",
        offsets[0], offsets[given.rows], base, count, base, count + base));
  }
  const Offset falling = find_first(options.threads, given.rows, grain,
                                    [&](Offset i) { return offsets[i + 1] < offsets[i]; });
  if (falling != none) {
    throw InputError(fmt::format("row {} starts at {} and ends at {}; offsets may not decrease",
                                 falling + base, offsets[falling], offsets[falling + 1]));
  }

  Pattern pattern;
  pattern.n = static_cast<Index>(given.rows);
  pattern.starts.resize(given.rows + 1);
  pattern.columns.resize(count);
  parallel_for(options.threads, given.rows + 1, grain,
               [&](Offset i) { pattern.starts[i] = offsets[i] - base; });
  const Offset outside = find_first(options.threads, count, grain, [&](Offset k) {
    const Offset column = indices[k];
    if (column < base || column >= given.columns + base) return true;
    pattern.columns[k] = static_cast<Index>(column - base);
    return false;
  });
  if (outside != none) {
    const auto next = std::upper_bound(pattern.starts.begin(), pattern.starts.end(), outside);
    throw InputError(fmt::format("row {} has an entry in column {}; columns must be from {} to {}",
                                 next - pattern.starts.begin() - 1 + base, indices[outside], base,
                                 given.columns - 1 + base));
  }
  return pattern;
}

TransposedCsr transpose_csr(const Pattern& pattern, Index columns) {
  TransposedCsr result;
  result.pattern.n = columns;
  result.pattern.starts.assign(Offset{columns} + 1, 0);
  result.pattern.columns.resize(pattern.size());
  result.sources.resize(pattern.size());
  // Until the last pass ends, starts[j + 1] is the next free place in row j.
  Offset* next = result.pattern.starts.data() + 1;
  for (const Index column : pattern.columns) ++next[column];
  std::exclusive_scan(next, next + columns, next, Offset{0});
  for (Index i = 0; i < pattern.n; ++i) {
    for (Offset k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
      const Offset place = next[pattern.columns[k]]++;
      result.pattern.columns[place] = i;
      result.sources[place] = k;
    }
  }
  return result;
}

}  // namespace corbel::products
