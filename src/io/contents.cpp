#include "io/contents.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "core/system.hpp"

namespace corbel::io {
namespace {

/// A row offset, and the few vectors that any solve needs: a square matrix that leaves no room for
/// them is refused now, not after its offsets have filled the memory.
constexpr double bytes_per_unknown = 64;

}  // namespace

void check_size(const Contents& contents, double entries) {
  const double value_bytes = sizeof(double) * contents.numbers_per_value();
  const double index_bytes = contents.dense ? 0 : sizeof(Index);
  const double copies = contents.symmetry == Symmetry::general ? 1 : 2;
  const double as_parsed = entries * (value_bytes + 2 * index_bytes);
  const double assembled = copies * entries * (value_bytes + index_bytes);
  const double by_row = static_cast<double>(contents.rows) *
                        (contents.rows == contents.columns ? bytes_per_unknown : sizeof(Offset));
  const double bytes = as_parsed + assembled + (contents.dense ? 0 : by_row);

  const std::string matrix =
      fmt::format("a {} x {} matrix of {:.0f} entries", contents.rows, contents.columns, entries);
  constexpr Offset limit = std::numeric_limits<Index>::max();
  if (std::max(contents.rows, contents.columns) > limit) {
    throw InputError(
        fmt::format("{} is beyond the limit of {} rows and columns, and would need {} of memory",
                    matrix, limit, system::format_bytes(bytes)));
  }
  system::require_memory(bytes, matrix);
}

void resize(Contents& contents, Offset entries) {
  system::resize_large(contents.values, entries * contents.numbers_per_value());
  if (contents.dense) return;
  system::resize_large(contents.row_indices, entries);
  system::resize_large(contents.column_indices, entries);
}

Offset dense_entry_count(const Contents& contents) {
  const Offset n = contents.rows;
  if (contents.symmetry == Symmetry::general) return n * contents.columns;
  return n * (contents.symmetry == Symmetry::skew_symmetric ? n - 1 : n + 1) / 2;
}

}  // namespace corbel::io
