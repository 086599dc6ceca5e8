// Tells the caller what the solver does: through the report, the log and the progress function.
#pragma once

#include <corbel/report.hpp>

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "core/interruption.hpp"
#include "core/log.hpp"
#include "solver/settings.hpp"

namespace corbel {

inline void add_once(std::vector<std::string>& lines, const std::string& line) {
  if (std::ranges::count(lines, line) == 0) lines.push_back(line);
}

/// Records a safeguard. One that is needed again and again is listed once.
inline void note_step(Report& report, const std::string& step) {
  write_log_line(LogLevel::decision, step);
  add_once(report.steps, step);
}

inline void note_warning(Report& report, const std::string& warning) {
  write_log_line(LogLevel::warning, warning);
  add_once(report.warnings, warning);
}

inline void begin_solve(Report& report, bool is_checked) {
  report.backward_error = is_checked ? 0 : std::numeric_limits<double>::quiet_NaN();
  report.componentwise_error = report.backward_error;
  report.refinement_steps = 0;
  report.krylov_steps = 0;
}

inline void note_errors(Report& report, const Residual& residual) {
  report.backward_error = std::max(report.backward_error, residual.backward_error);
  report.componentwise_error = std::max(report.componentwise_error, residual.componentwise);
}

inline void announce(const Settings& settings, std::string_view step) {
  write_log_line(LogLevel::phase, step);
  if (settings.progress) settings.progress(step);
  Interruption::poll_now();
}

/// Throws an error that the matrix caused, or with Options::best_effort only records it.
template <Status S>
void note_trouble(const Settings& settings, Report& report, const ErrorOf<S>& error) {
  if (!settings.best_effort) throw error;
  write_log_line(LogLevel::warning, error.what());
  if (report.status != Status::ok) return;
  report.status_message = error.what();
  report.status = S;
}

}  // namespace corbel
