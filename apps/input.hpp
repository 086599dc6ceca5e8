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

/// Whether each rank can make its own rows of A and b, so that none has to hold them all.
bool is_made_by_rows(const Request& request);

/// Consecutive rows of a matrix, with all the columns.
struct Rows {
  AnyMatrix matrix;
  std::int64_t first = 0;
};

/// Generates one rank's part of the model problem, and records the shape of the whole.
Rows generate_rows(const Request& request, int rank, int ranks, Progress& progress,
                   Outcome& outcome);

/// Throws if the request's output, given by `option`, would overwrite its matrix.
void refuse_to_replace_matrix(const Request& request, const char* option);

AnyMatrix load_right_hand_sides(const Request& request, Progress& progress, Outcome& outcome);

/// Throws unless `b` has n rows. A single row of n numbers becomes a column.
void fit_right_hand_sides(const Request& request, std::int64_t n, AnyMatrix& b);

}  // namespace corbel::cli
