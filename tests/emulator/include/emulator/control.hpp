// How tests steer and watch the emulated GPU.
#pragma once

#include <cstdint>

namespace corbel::emulator {

struct Settings {
  /// Decides the order in which blocks, warps and lanes run.
  std::uint64_t seed = 1;
  /// Blocks that run interleaved. The rest wait for one of those to end.
  int resident_blocks = 4;
  int multiprocessors = 3;
  /// Per block. sm_75 has 64 KiB.
  int shared_bytes_limit = 227 << 10;
  /// The device allocation that fails, counting from 0 when the settings are made, or -1.
  std::int64_t failing_allocation = -1;

  int driver_version = 12000;  ///< 0 is no driver
  int devices = 1;
  int capability = 90;
  /// What other programs leave of its memory, or -1 for all of it.
  std::int64_t memory_bytes = -1;
};

/// Applies settings to all host threads while it lives. No kernel may be running at either end.
class ScopedSettings {
 public:
  explicit ScopedSettings(const Settings& settings);
  ScopedSettings(const ScopedSettings&) = delete;
  ScopedSettings& operator=(const ScopedSettings&) = delete;
  ~ScopedSettings();

 private:
  Settings previous_;
};

/// Since the process began.
struct Counts {
  std::int64_t allocations = 0;  ///< failed ones too
  std::int64_t live_allocations = 0;
  std::int64_t live_bytes = 0;
  std::int64_t launches = 0;
  std::int64_t transfers = 0;  ///< copies and fills
  std::int64_t waits = 0;
};

Counts counts();

}  // namespace corbel::emulator
