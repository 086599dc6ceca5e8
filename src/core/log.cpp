#include "core/log.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace corbel {
namespace {

/// The file stays open until the process ends, so that destructors of static objects may log.
struct Log {
  LogLevel level = LogLevel::off;
  std::FILE* file = stderr;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

Log open_log() {
  Log log;
  const char* level = std::getenv("CORBEL_LOG_LEVEL");
  const char* path = std::getenv("CORBEL_LOG_FILE");
  const bool has_path = path != nullptr && *path != '\0';
  if (level != nullptr && *level != '\0') {
    const auto highest = static_cast<long>(LogLevel::iteration);
    log.level = static_cast<LogLevel>(std::clamp(std::strtol(level, nullptr, 10), 0L, highest));
  } else if (has_path) {
    log.level = LogLevel::decision;
  }
  if (has_path && log.level != LogLevel::off) {
    if (std::FILE* file = std::fopen(path, "ae")) {
      log.file = file;
    } else {
      std::fprintf(stderr, "corbel: cannot append to CORBEL_LOG_FILE=%s; logging here\n", path);
    }
  }
  return log;
}

const Log& the_log() {
  static const Log log = open_log();
  return log;
}

}  // namespace

bool log_is_on(LogLevel level) noexcept { return level <= the_log().level; }

void write_log_line(LogLevel level, std::string_view text) noexcept {
  if (!log_is_on(level)) return;
  constexpr std::array names{"", "error", "warning", "decision", "phase", "iteration"};
  const Log& log = the_log();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - log.start;
  std::fprintf(log.file, "corbel %9.4f %s: %.*s\n", elapsed.count(),
               names[static_cast<std::size_t>(level)], static_cast<int>(text.size()), text.data());
  std::fflush(log.file);
}

}  // namespace corbel
