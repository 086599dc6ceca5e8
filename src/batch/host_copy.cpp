#include "batch/host_copy.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>

#include "core/given_pattern.hpp"
#include "numeric/cuda/executor.hpp"
#include "solver/memory.hpp"

namespace corbel {
namespace {

/// Spares a copy within host memory the wait for the stream.
void copy(void* to, const void* from, Offset bytes, CUstream_st* stream) {
  if (bytes == 0) return;
  if (cuda::is_device_memory(to) || cuda::is_device_memory(from)) {
    cuda::copy_bytes(to, from, bytes, stream);
  } else {
    std::memcpy(to, from, bytes);
  }
}

IndexSpan copy_of(const IndexSpan& indices, Array<std::byte>& bytes, CUstream_st* stream) {
  require_host_memory("the analysis", static_cast<double>(indices.size()) * indices.width());
  bytes.resize(indices.size() * indices.width());
  copy(bytes.data(), indices.data(), std::ssize(bytes), stream);
  const void* data = bytes.data();
  if (indices.width() == 4) return {static_cast<const std::int32_t*>(data), indices.size()};
  return {static_cast<const std::int64_t*>(data), indices.size()};
}

}  // namespace

PatternCopy::PatternCopy(const SparsePattern& given, CUstream_st* stream) : view_(given) {
  check_shape(given);
  view_.rows = copy_of(given.rows, rows_, stream);
  view_.columns = copy_of(given.columns, columns_, stream);
}

template <class Copy>
void ColumnsCopy::for_each_run(AnyColumns theirs, std::span<const Offset> chosen,
                               Copy&& copy_run) const {
  const Offset bytes = view_.rows * type_.bytes;
  if (chosen.empty() && theirs.stride == theirs.rows) {
    return copy_run(theirs.data, view_.data, bytes * view_.columns);
  }
  for (Offset k = 0; k < view_.columns; ++k) {
    copy_run(some_columns(theirs, chosen.empty() ? k : chosen[k], 1, type_).data,
             some_columns(view_, k, 1, type_).data, bytes);
  }
}

AnyColumns ColumnsCopy::take(AnyColumns from, std::span<const Offset> chosen) {
  const Offset columns = chosen.empty() ? from.columns : std::ssize(chosen);
  bytes_.resize(from.rows * columns * type_.bytes);
  view_ = {bytes_.data(), from.rows, columns};
  for_each_run(from, chosen,
               [&](void* theirs, void* ours, Offset bytes) { copy(ours, theirs, bytes, stream_); });
  return view_;
}

AnyColumns ColumnsCopy::on_host(AnyColumns from) {
  return cuda::is_device_memory(from.data) ? take(from) : from;
}

void ColumnsCopy::put(AnyColumns to, std::span<const Offset> chosen) const {
  for_each_run(to, chosen,
               [&](void* theirs, void* ours, Offset bytes) { copy(theirs, ours, bytes, stream_); });
}

void fill_with_nan(AnyColumns columns, ScalarType type, CUstream_st* stream) {
  visit_scalar(type, [&]<class T>(T) {
    const Array<T> nans(columns.rows, std::numeric_limits<RealOf<T>>::quiet_NaN());
    for (Offset k = 0; k < columns.columns; ++k) {
      copy(some_columns(columns, k, 1, type).data, nans.data(), columns.rows * type.bytes, stream);
    }
  });
}

}  // namespace corbel
