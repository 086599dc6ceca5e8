// Threads share members, one at a time each.
#pragma once

#include "core/interruption.hpp"
#include "core/parallel.hpp"
#include "solver/settings.hpp"

namespace corbel {

/// The settings for work on one member. The caller's functions belong to the calling thread.
inline Settings for_one_thread(Settings settings) {
  settings.threads = 1;
  settings.progress = nullptr;
  settings.interrupt = nullptr;
  return settings;
}

/// Calls `work(k)` for each k in [0, count).
template <class Work>
void share_out(const Settings& settings, Offset count, Work&& work) {
  parallel_for(settings.threads, count, 1, [&](Offset k) {
    Interruption::poll();
    work(k);
  });
}

}  // namespace corbel
