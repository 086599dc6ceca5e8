// Gets the matrix and right-hand sides that a request names.
#pragma once

#include <corbel/io.hpp>

#include "outcome.hpp"
#include "progress.hpp"

namespace corbel::cli {

Shape shape_of(const AnyMatrix& matrix);

/// Reads or generates the matrix, and records its shape, the time taken and any warnings.
AnyMatrix load_matrix(const Request& request, Progress& progress, Outcome& outcome);

/// The same, for a matrix that must be square.
AnyMatrix load_square_matrix(const Request& request, Progress& progress, Outcome& outcome);

AnyMatrix load_right_hand_sides(const Request& request, Progress& progress, Outcome& outcome);

/// Throws unless `b` has n rows. A single row of n numbers becomes a column.
void fit_right_hand_sides(const Request& request, std::int64_t n, AnyMatrix& b);

}  // namespace corbel::cli
