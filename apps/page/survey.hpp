// What the page of `inspect` shows, beyond the solver's report.
#pragma once

#include <corbel/factorization.hpp>
#include <corbel/report.hpp>

#include <vector>

#include "arguments.hpp"
#include "core/types.hpp"
#include "page/pictures.hpp"

namespace corbel::cli {

struct Traits {
  Index empty_rows = 0;  ///< with no nonzero value
  Index empty_columns = 0;
  Index zero_diagonals = 0;
  Index dense_rows = 0;  ///< rows and columns
  Index bandwidth = 0;
  Offset stored_zeros = 0;
  /// The share of the entries off the diagonal whose mirror image is stored too.
  double mirrored_share = 1;
  /// The largest difference from a mirror image or its conjugate, over the largest in their rows.
  double asymmetry = 0;
  double smallest = 0;  ///< magnitude, other than zero
  double largest = 0;
};

/// The fronts at one distance from a root of the assembly tree. Padding is counted.
struct Level {
  Offset fronts = 0;
  Index largest_front = 0;
  double flops = 0;
  double factor_bytes = 0;
  double update_bytes = 0;
};

struct Survey {
  Traits traits;
  Pictures pictures;
  std::vector<Level> levels;  ///< from the roots down
  /// Of the factors and their workspace, on a GPU.
  double gpu_bytes = 0;
  double available_host_bytes = 0;
};

/// `order` and `report` come from the solver's analysis of `a`, whose rows are sorted.
template <class T>
Survey survey_matrix(const SparseMatrix<T>& a, const EliminationOrder& order, const Report& report,
                     const Request& request);

}  // namespace corbel::cli
