#include "progress.hpp"

#include <algorithm>
#include <cstdio>

#include "core/system.hpp"

namespace corbel::cli {
namespace {

/// Long enough that quick runs do not flicker.
constexpr std::chrono::milliseconds interval(250);

}  // namespace

Progress::Progress() {
  if (system::error_terminal_width() == 0) return;
  drawer_ = std::jthread([this](const std::stop_token& stop) { draw_until(stop); });
}

void Progress::show(std::string_view step) {
  const std::scoped_lock lock(mutex_);
  step_ = step;
  step_time_ = {};
}

/// Allocates nothing, since memory may be what has run out. Overwrites with blanks, which every
/// terminal understands.
void Progress::draw_until(const std::stop_token& stop) {
  constexpr int room_for_time = 14;
  int longest = 0;
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
    const int room = std::max(system::error_terminal_width() - room_for_time, 1);
    const int length =
        std::fprintf(stderr, "\r%.*s ... %.0f s", room, step_.c_str(), step_time_.seconds());
    longest = std::max(longest, length);
    std::fprintf(stderr, "%*s", longest - length, "");
  }
  if (longest > 0) std::fprintf(stderr, "\r%*s\r", longest - 1, "");
}

}  // namespace corbel::cli
