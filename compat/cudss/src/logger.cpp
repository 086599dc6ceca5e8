#include "logger.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>

#include "system.hpp"

namespace corbel::cudss {
namespace {

class Logger {
 public:
  Logger() {
    if (const auto level = environment("CUDSS_LOG_LEVEL"); !level.empty()) {
      mask = mask_up_to(std::clamp(number(level), 0, highest_level));
    } else {
      mask = number(environment("CUDSS_LOG_MASK"));
    }
    const std::string path(environment("CUDSS_LOG_FILE"));
    if (!path.empty() && !open(path)) {
      std::fprintf(stderr, "corbel: cannot write CUDSS_LOG_FILE=%s\n", path.c_str());
    }
  }

  bool open(std::string path) {
    if (const std::size_t mark = path.find("%i"); mark != std::string::npos) {
      path.replace(mark, 2, std::to_string(process_id()));
    }
    std::FILE* file = std::fopen(path.c_str(), "we");
    if (file != nullptr) redirect(file, true);
    return file != nullptr;
  }

  void redirect(std::FILE* file, bool is_own) {
    const std::lock_guard lock(mutex_);
    if (is_own_) std::fclose(file_);
    file_ = file;
    is_own_ = is_own;
  }

  void write(Level level, const char* message) {
    constexpr std::array names{"", "Error", "Trace", "Hint", "Info", "Api"};
    const LogFunction receiver = function;
    if (receiver != nullptr) receiver(static_cast<int>(level), current_function, message);
    const std::lock_guard lock(mutex_);
    if (file_ == nullptr || (file_ == stdout && receiver != nullptr)) return;
    std::fprintf(file_, "[CUDSS][%d][%s][%s] %s\n", process_id(),
                 names[static_cast<std::size_t>(level)], current_function, message);
    std::fflush(file_);
  }

  std::atomic<int> mask = 0;
  std::atomic<bool> is_disabled = false;
  std::atomic<LogFunction> function = nullptr;

 private:
  /// The text of a variable ends in a null, which the view leaves out.
  static int number(std::string_view variable) { return std::atoi(variable.data()); }

  std::mutex mutex_;
  std::FILE* file_ = stdout;
  bool is_own_ = false;
};

/// It has nothing to destroy, so destructors of static objects may still log.
Logger& logger() {
  static Logger the_logger;
  return the_logger;
}

/// What a log function calls is not logged, or it would be called without end.
thread_local bool is_writing = false;

}  // namespace

thread_local const char* current_function = "";

bool is_logged(Level level) noexcept {
  return !logger().is_disabled && (logger().mask >> (static_cast<int>(level) - 1) & 1) != 0;
}

void write_line(Level level, const char* message) noexcept {
  if (is_writing || !is_logged(level)) return;
  is_writing = true;
  logger().write(level, message);
  is_writing = false;
}

void set_log_mask(int mask) { logger().mask = mask; }
void disable_log() { logger().is_disabled = true; }
void set_log_function(LogFunction function) { logger().function = function; }
void set_log_stream(std::FILE* file) { logger().redirect(file, false); }
bool open_log_file(std::string path) { return logger().open(std::move(path)); }

}  // namespace corbel::cudss
