// Copies of the caller's arrays in host memory, wherever those are.
#pragma once

#include <cstddef>
#include <span>

#include "numeric/batch_operands.hpp"

namespace corbel {

/// The caller's pattern, which it may free after the analysis.
class PatternCopy {
 public:
  /// Throws InputError unless the sizes agree.
  PatternCopy(const SparsePattern& given, CUstream_st* stream);
  PatternCopy(PatternCopy&&) = default;

  [[nodiscard]] const SparsePattern& view() const { return view_; }

 private:
  Array<std::byte> rows_;
  Array<std::byte> columns_;
  SparsePattern view_;
};

class ColumnsCopy {
 public:
  ColumnsCopy(ScalarType type, CUstream_st* stream) : type_(type), stream_(stream) {}

  /// Copies the chosen columns, or all if none are, and returns the copy.
  AnyColumns take(AnyColumns from, std::span<const Offset> chosen = {});
  /// `from` itself if it is in host memory.
  AnyColumns on_host(AnyColumns from);
  /// Writes the copy to the chosen columns, or to all.
  void put(AnyColumns to, std::span<const Offset> chosen = {}) const;

 private:
  template <class Copy>
  void for_each_run(AnyColumns theirs, std::span<const Offset> chosen, Copy&& copy) const;

  ScalarType type_;
  CUstream_st* stream_;
  Array<std::byte> bytes_;
  AnyColumns view_;
};

void fill_with_nan(AnyColumns columns, ScalarType type, CUstream_st* stream);

}  // namespace corbel
