// The ranges of rows that ranks give, and whether they make up a whole.
#pragma once

#include <corbel/distributed_solver.hpp>

#include <span>

#include "core/types.hpp"

namespace corbel::distributed {

/// Of a rank that gives the whole matrix, or with no arrays gives nothing.
RowRange all_rows_or_none(const SparsePattern& given);

/// Throws InputError unless the range lies within n rows. `name` is such as "A" or "b".
void check_range(const char* name, RowRange range, Offset n);

/// Throws InputError if the ranges, which are by rank, miss a row, or overlap where they must not.
void check_cover(const char* name, std::span<const RowRange> ranges, Offset n, Overlap overlap);

}  // namespace corbel::distributed
