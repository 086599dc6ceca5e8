// Patterns and offsets, uploaded in the form that the sparse kernels read.
#pragma once

#include <span>

#include "core/offset_array.hpp"
#include "core/pattern.hpp"
#include "kernels/spmv_layout.hpp"
#include "numeric/cuda/context.hpp"

namespace corbel::cuda {

class DeviceOffsets {
 public:
  explicit DeviceOffsets(Context& context) : context_(context), narrow_(context), wide_(context) {}

  /// No offset may exceed `largest`, or be below `none`.
  void assign(std::span<const Offset> host, Offset largest);
  void assign(const OffsetArray& host);
  void clear() noexcept;
  [[nodiscard]] Offsets view() const { return {narrow_.data(), wide_.data()}; }

 private:
  Context& context_;
  Buffer<std::int32_t> narrow_;
  Buffer<Offset> wide_;
};

class DeviceRows {
 public:
  /// Launches that may sum along these rows side by side.
  static constexpr int arrival_sets = 4;

  DeviceRows(Context& context, const Pattern& pattern);

  [[nodiscard]] const CsrRows& view() const { return view_; }
  /// `arrival_sets` times `split_segments` counters for SplitSums.
  [[nodiscard]] unsigned* arrivals() const { return arrivals_.data(); }

 private:
  DeviceOffsets starts_;
  Buffer<Index> columns_;
  Buffer<RowSegment> segments_;
  Buffer<unsigned> arrivals_;
  CsrRows view_;
};

}  // namespace corbel::cuda
