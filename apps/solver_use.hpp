// What `solve` and `inspect` do alike with a solver.
#pragma once

#include <corbel/sparse_solver.hpp>

#include "outcome.hpp"
#include "progress.hpp"

namespace corbel::cli {

inline Options options_showing(const Request& request, Progress& progress) {
  Options options = request.options;
  options.progress = [&progress](std::string_view step) { progress.show(step); };
  return options;
}

inline void record(const Report& report, Outcome& outcome) {
  outcome.report = report;
  outcome.warnings.insert(outcome.warnings.end(), report.warnings.begin(), report.warnings.end());
}

/// Throws DeviceError if there is no GPU that works. Only factoring, here of an empty matrix, asks.
inline void require_gpu() {
  const SparseSolver<double> trial(SparseMatrix<double>{}, {.device = Device::gpu});
}

}  // namespace corbel::cli
