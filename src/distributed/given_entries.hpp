// The entries that one rank gives of a matrix, checked and in one form.
#pragma once

#include <corbel/distributed_solver.hpp>

#include "core/given_pattern.hpp"
#include "solver/settings.hpp"

namespace corbel::distributed {

/// Reads the caller's arrays, which must outlive it, unless they are in device memory.
class GivenEntries {
 public:
  /// No entries.
  GivenEntries() = default;
  /// Throws InputError for any fault that this rank can see alone.
  GivenEntries(const SparsePattern& given, RowRange range, const Settings& settings);
  GivenEntries(GivenEntries&&) = default;
  GivenEntries& operator=(GivenEntries&&) = default;

  [[nodiscard]] Offset size() const { return entry_count(pattern_); }
  // These count from 0.
  [[nodiscard]] Index row(Offset p) const { return index(Format::csr, pattern_.rows, p); }
  [[nodiscard]] Index column(Offset p) const { return index(Format::csc, pattern_.columns, p); }
  /// Whether the entry lies outside the stated triangle.
  [[nodiscard]] bool is_ignored(Offset p) const {
    return is_outside(pattern_.triangle, row(p), column(p));
  }

 private:
  [[nodiscard]] Index index(Format compressed, const IndexSpan& indices, Offset p) const {
    if (pattern_.format == compressed) return lines_[p];
    return static_cast<Index>(index_at(indices, p) - pattern_.base);
  }

  SparsePattern pattern_;  ///< its offsets are not kept
  Array<std::byte> row_copy_;
  Array<std::byte> column_copy_;
  Array<Index> lines_;  ///< for each entry, the index that the offsets give it
};

}  // namespace corbel::distributed
