// A line on standard error that shows the current step of long work, if that is a terminal.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace corbel::cli {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Short work shows nothing, and the line is erased at the end.
class Progress {
 public:
  Progress();

  void show(std::string_view step);

 private:
  void draw_until(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::string step_;
  Stopwatch step_time_;
  std::jthread drawer_;  ///< last, so that it is joined before the rest is destroyed
};

}  // namespace corbel::cli
