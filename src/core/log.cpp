#include "core/log.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>

#include "core/stopwatch.hpp"

namespace corbel {
namespace {

/// Whether this thread is inside the callback, and so holds the log's mutex.
thread_local bool is_in_callback = false;

std::FILE* open_to_append(const char* path) { return std::fopen(path, "ae"); }

class Log {
 public:
  Log() {
    const char* asked = std::getenv("CORBEL_LOG_LEVEL");
    const char* path = std::getenv("CORBEL_LOG_FILE");
    const bool has_path = path != nullptr && *path != '\0';
    if (asked != nullptr && *asked != '\0') {
      const auto highest = static_cast<long>(LogLevel::iteration);
      level = static_cast<LogLevel>(std::clamp(std::strtol(asked, nullptr, 10), 0L, highest));
    } else if (has_path) {
      level = LogLevel::decision;
    }
    if (!has_path || level == LogLevel::off) return;
    file_ = open_to_append(path);
    if (file_ == nullptr) {
      std::fprintf(stderr, "corbel: cannot append to CORBEL_LOG_FILE=%s; logging here\n", path);
    }
  }

  /// Takes over the file. With neither a file nor a callback, lines go to standard error.
  void redirect(std::FILE* file, LogCallback callback) {
    const std::lock_guard lock(mutex_);
    if (file_ != nullptr) std::fclose(file_);
    file_ = file;
    callback_.swap(callback);
  }

  void write(LogLevel line_level, std::string_view text) noexcept {
    if (is_in_callback) return;
    const std::lock_guard lock(mutex_);
    if (callback_) {
      call_back(line_level, text);
    } else {
      print(line_level, text);
    }
  }

  std::atomic<LogLevel> level = LogLevel::off;

 private:
  void call_back(LogLevel line_level, std::string_view text) const noexcept {
    is_in_callback = true;
    try {
      callback_(line_level, text);
    } catch (...) {
      // Lines are written from parallel regions and during unwinding, which nothing may leave.
    }
    is_in_callback = false;
  }

  void print(LogLevel line_level, std::string_view text) const noexcept {
    constexpr std::array names{"", "error", "warning", "decision", "phase", "iteration"};
    std::FILE* file = file_ != nullptr ? file_ : stderr;
    std::fprintf(file, "corbel %9.4f %s: %.*s\n", stopwatch_.seconds(),
                 names[static_cast<std::size_t>(line_level)], static_cast<int>(text.size()),
                 text.data());
    std::fflush(file);
  }

  std::mutex mutex_;
  std::FILE* file_ = nullptr;
  LogCallback callback_;
  Stopwatch stopwatch_;
};

/// Never destroyed, so that destructors of static objects may log, and not on the heap, so that
/// exhausted memory can be logged.
Log& the_log() {
  alignas(Log) static std::byte storage[sizeof(Log)];
  static Log& log = *new (storage) Log;
  return log;
}

void refuse_inside_callback() {
  if (is_in_callback) throw InputError("the log cannot be redirected from its own callback");
}

}  // namespace

LogLevel log_level() noexcept { return the_log().level.load(std::memory_order_relaxed); }

void set_log_level(LogLevel level) {
  if (level < LogLevel::off || level > LogLevel::iteration) {
    throw InputError(fmt::format("the log level is {}; use 0 to 5", static_cast<int>(level)));
  }
  the_log().level = level;
}

void set_log_file(const std::string& path) {
  refuse_inside_callback();
  std::FILE* file = path.empty() ? nullptr : open_to_append(path.c_str());
  if (file == nullptr && !path.empty()) {
    throw InputError(fmt::format("cannot append the log to {}: {}", path, std::strerror(errno)));
  }
  the_log().redirect(file, {});
}

void set_log_callback(LogCallback callback) {
  refuse_inside_callback();
  the_log().redirect(nullptr, std::move(callback));
}

bool log_is_on(LogLevel level) noexcept { return level <= log_level(); }

void write_log_line(LogLevel level, std::string_view text) noexcept {
  if (log_is_on(level)) the_log().write(level, text);
}

}  // namespace corbel
