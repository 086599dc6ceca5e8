// Reading and checking a pattern as the caller gave it, in host memory.
#pragma once

#include <corbel/matrix.hpp>

#include <string>

#include "core/parallel.hpp"
#include "core/types.hpp"

namespace corbel {

/// Loops share out this many entries, or rows, at a time: enough to hide the cost of sharing.
inline constexpr Offset entry_grain = 1 << 16;
inline constexpr Offset row_grain = 1 << 13;

inline Offset index_at(const IndexSpan& indices, Offset k) {
  return indices.width() == 4 ? static_cast<const std::int32_t*>(indices.data())[k]
                              : static_cast<const std::int64_t*>(indices.data())[k];
}

inline Offset entry_count(const SparsePattern& given) {
  return given.format == Format::csr ? given.columns.size() : given.rows.size();
}

inline bool is_outside(Triangle triangle, Index row, Index column) {
  return (triangle == Triangle::lower && column > row) ||
         (triangle == Triangle::upper && column < row);
}

/// Throws the InputError for a stated triangle that has none of the entries off the diagonal.
[[noreturn]] void refuse_empty_triangle(Triangle stated);

/// Such as "row 3, column 7 (counting from 0)". The arguments count from 0, the text from `base`.
std::string name_entry(Offset row, Offset column, int base);
/// Such as "row 3 (counting from 0)".
std::string name_row(Offset row, int base);

/// Throws InputError unless the sizes agree. Reads no array.
void check_shape(const SparsePattern& given);

/// Throws InputError, naming the first fault and its likely cause, unless offsets rise from the
/// base to the number of entries, and all indices are in range. The shape must be right.
void check_indices(const SparsePattern& given, int threads);

/// Calls `visit(row, column, place)`, all counted from 0, for each entry of a checked pattern.
template <class Visit>
void for_each_entry(const SparsePattern& given, int threads, Visit&& visit) {
  const auto index = [&](const IndexSpan& indices, Offset k) {
    return static_cast<Index>(index_at(indices, k) - given.base);
  };
  if (given.format == Format::triplets) {
    parallel_for(threads, entry_count(given), entry_grain,
                 [&](Offset p) { visit(index(given.rows, p), index(given.columns, p), p); });
    return;
  }
  const bool by_rows = given.format == Format::csr;
  const IndexSpan& offsets = by_rows ? given.rows : given.columns;
  const IndexSpan& indices = by_rows ? given.columns : given.rows;
  parallel_for(threads, static_cast<Index>(given.n), row_grain, [&](Index line) {
    const Offset end = index_at(offsets, line + 1) - given.base;
    for (Offset p = index_at(offsets, line) - given.base; p < end; ++p) {
      const Index other = index(indices, p);
      visit(by_rows ? line : other, by_rows ? other : line, p);
    }
  });
}

}  // namespace corbel
