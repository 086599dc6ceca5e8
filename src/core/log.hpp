// Writes to the log that <corbel/log.hpp> and the environment control.
#pragma once

#include <corbel/log.hpp>

#include <string_view>
#include <utility>

#include <fmt/core.h>

namespace corbel {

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
