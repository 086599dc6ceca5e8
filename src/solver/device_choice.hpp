// Which device factors: the one asked for, or else the one predicted to finish first.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "numeric/cuda/executor.hpp"
#include "solver/settings.hpp"

namespace corbel {

/// What one factorization and solve involve.
struct Workload {
  double entries = 0;  ///< of A
  double factor_entries = 0;
  double flops = 0;
  int scalar_bytes = 8;  ///< of the factors
  bool single_precision = false;
  /// Costs a pass over the fronts, which a small problem is spared.
  std::function<Offset()> gpu_bytes;
  double rows = 0;
  double levels = 0;  ///< fronts on the longest path from a leaf to a root
  /// Whether hybrid memory works in this many bytes of a GPU. Null where it cannot be used.
  std::function<bool(Offset room)> fits_as_hybrid{};
  /// Whether the CPU would break the memory limit.
  std::function<bool()> overflows_cpu{};
};

struct DeviceChoice {
  Device device = Device::cpu;
  std::string name;
  std::string reason;
  /// Absent with Device::gpu where one was asked for and there is none; `reason` then says why.
  std::optional<cuda::Gpu> gpu{};
};

/// The device to shape the fronts for, before the work is known.
Device likely_device(Offset entries, const Settings& settings);

/// Loads the driver only if a GPU could pay.
DeviceChoice choose_device(const Workload& work, const Settings& settings);

/// The choice with Device::automatic, given the GPU and whether it has been started.
DeviceChoice weigh_devices(const Workload& work, const cuda::Gpu& gpu, bool started,
                           const Settings& settings);

DeviceChoice choose_cpu(std::string reason, const Settings& settings);

}  // namespace corbel
