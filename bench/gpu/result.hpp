// What one solver did on one problem, and its row of the TSV file.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "table.hpp"

namespace corbel::bench {

/// The number of right-hand sides of the block solve.
inline constexpr int many_columns = 16;

/// A figure that was not measured is NaN.
struct Result {
  std::string problem;
  std::string solver;
  std::string kind;
  std::string failure;  ///< empty if every phase returned
  std::string notes;

  double n = NAN;
  double scalar_bytes = NAN;

  // Seconds.
  double analysis = NAN;
  double factor = NAN;
  double refactor = NAN;
  double solve = NAN;
  double solve_many = NAN;
  double first_solve = NAN;      ///< from the creation of the solver to the first answer
  double first_automatic = NAN;  ///< the same, on the device that the solver chooses
  double refactor_solve = NAN;

  double peak_bytes = NAN;    ///< by the driver's count
  double stated_bytes = NAN;  ///< by the solver's own
  double predicted_bytes = NAN;
  double host_bytes = NAN;  ///< of factors that did not fit the card
  double backward_error = NAN;
  double backward_error_many = NAN;
  double flops = NAN;
  double factor_nonzeros = NAN;  ///< of L

  void add_note(std::string_view note);
  /// Notes "3 refinements", unless the count is zero.
  void add_count(std::int64_t count, std::string_view what);
};

Cells tsv_titles();
Cells to_tsv(const Result& result);
Result from_tsv(TsvRow row);

}  // namespace corbel::bench
