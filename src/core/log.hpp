// The log that CORBEL_LOG_LEVEL and CORBEL_LOG_FILE ask for. Without them nothing is written.
#pragma once

#include <string_view>
#include <utility>

#include <fmt/core.h>

namespace corbel {

/// The values of CORBEL_LOG_LEVEL. Each includes those before it.
enum class LogLevel { off, error, warning, decision, phase, iteration };

/// The environment is read once, at the first call.
bool log_is_on(LogLevel level) noexcept;

/// Writes one whole line, even among threads.
void write_log_line(LogLevel level, std::string_view text) noexcept;

template <class... Arguments>
void log_line(LogLevel level, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (log_is_on(level)) {
    write_log_line(level, fmt::format(format, std::forward<Arguments>(arguments)...));
  }
}

}  // namespace corbel
