#include "io/shape.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <limits>

namespace corbel::io {
namespace {

void check_extents(Offset rows, Offset columns) {
  constexpr Offset limit = std::numeric_limits<Index>::max();
  if (std::min(rows, columns) < 0 || std::max(rows, columns) > limit) {
    throw InputError(fmt::format("a matrix cannot be {} x {}: it has 0 to {} rows and columns",
                                 rows, columns, limit));
  }
}

}  // namespace

void check_sparse_shape(Offset rows, Offset columns, std::span<const Offset> offsets,
                        std::span<const Index> indices, std::size_t values) {
  check_extents(rows, columns);
  if (std::ssize(offsets) != rows + 1 || offsets.front() != 0 ||
      offsets.back() != std::ssize(indices) || indices.size() != values ||
      !std::ranges::is_sorted(offsets)) {
    throw InputError(fmt::format(
        "a sparse matrix of {} rows needs {} offsets that rise from 0 to its number of entries, "
        "and an index and a value for each; this one has {} offsets, {} indices and {} values",
        rows, rows + 1, offsets.size(), indices.size(), values));
  }
  // As unsigned numbers, negative indices are too large, and the loop is easy to vectorize.
  std::uint32_t largest = 0;
  for (const Index j : indices) largest = std::max(largest, static_cast<std::uint32_t>(j));
  if (!indices.empty() && largest >= columns) {
    throw InputError(fmt::format("the column index {} is outside a matrix of {} columns, base 0",
                                 static_cast<Index>(largest), columns));
  }
}

void check_dense_shape(Offset rows, Offset columns, std::size_t values) {
  check_extents(rows, columns);
  if (static_cast<std::size_t>(rows * columns) != values) {
    throw InputError(fmt::format("a dense {} x {} matrix needs {} values, but this one has {}",
                                 rows, columns, rows * columns, values));
  }
}

}  // namespace corbel::io
