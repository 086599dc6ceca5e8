// The process's log. It is off unless these functions or CORBEL_LOG_LEVEL turn it on.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace corbel {

/// The values of CORBEL_LOG_LEVEL. Each includes those before it.
enum class LogLevel { off, error, warning, decision, phase, iteration };

/// Gets one line, without a newline, from any thread but from one at a time. What it throws is
/// dropped, and so is what Corbel would log during the call.
using LogCallback = std::function<void(LogLevel level, std::string_view line)>;

[[nodiscard]] LogLevel log_level() noexcept;
void set_log_level(LogLevel level);

/// Appends the log to a file from now on. An empty path means standard error.
void set_log_file(const std::string& path);

/// Hands the log to a function from now on. An empty one means standard error. Once this returns,
/// the earlier function is no longer running.
void set_log_callback(LogCallback callback);

}  // namespace corbel
