// A line on standard error that shows the current step of long work, if that is a terminal.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "core/stopwatch.hpp"

namespace corbel::cli {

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
