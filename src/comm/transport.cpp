#include "comm/transport.hpp"

#include <mutex>
#include <thread>
#include <vector>

namespace corbel::comm {

void pause_polling(const Patience& patience) {
  // An answer from a rank that is ready takes a few microseconds, and a sleep at least 50.
  constexpr double spin_seconds = 10e-6;
  constexpr double yield_seconds = 2e-3;
  const double waited = patience.waited.seconds();
  if (waited > yield_seconds) {
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  } else if (waited > spin_seconds) {
    std::this_thread::yield();
  }
}

void keep_forever(std::shared_ptr<void> memory) noexcept {
  static std::mutex mutex;
  static auto* kept = new std::vector<std::shared_ptr<void>>;  // no destructor may run at exit
  const std::lock_guard lock(mutex);
  kept->push_back(std::move(memory));
}

}  // namespace corbel::comm
