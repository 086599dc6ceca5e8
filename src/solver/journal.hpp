// Tells the caller what the solver does: through the report, the log and the progress function.
#pragma once

#include <corbel/report.hpp>

#include <algorithm>
#include <string>
#include <vector>

#include "core/log.hpp"
#include "solver/settings.hpp"

namespace corbel {

/// Records a safeguard. One that is needed again and again is listed once.
inline void note_step(Report& report, const std::string& step) {
  write_log_line(LogLevel::decision, step);
  if (std::ranges::count(report.steps, step) == 0) report.steps.push_back(step);
}

inline void note_warning(Report& report, const std::string& warning) {
  write_log_line(LogLevel::warning, warning);
  if (std::ranges::count(report.warnings, warning) == 0) report.warnings.push_back(warning);
}

inline void announce(const Settings& settings, std::string_view step) {
  write_log_line(LogLevel::phase, step);
  if (settings.progress) settings.progress(step);
}

}  // namespace corbel
