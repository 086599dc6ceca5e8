#include "solver/device_choice.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "core/system.hpp"

namespace corbel {
namespace {

// The model only has to be right within a small factor: near the crossing, either device will do.

/// What a core sustains on frontal matrices in double precision.
constexpr double core_flops = 20e9;
/// Assembly and sweeps, which memory bounds.
constexpr double core_seconds_per_byte = 1.2e-9;
/// Sparse rows make small fronts, which cost more to visit than to factor.
constexpr double core_seconds_per_row = 150e-9;
/// Speed-up is threads to this power: the top of the tree, and memory, are shared.
constexpr double parallel_exponent = 0.75;
/// Below this, threads have little to share.
constexpr double serial_seconds = 2.5e-3;

constexpr double context_start_seconds = 0.375;
/// Allocations, uploads and the schedule.
constexpr double gpu_setup_seconds = 1.5e-3;
constexpr double gpu_setup_seconds_per_entry = 6e-9;
/// Launches, waits and the check of a small factorization and solve.
constexpr double gpu_latency_seconds = 0.3e-3;
/// The fronts on a path of the tree wait for each other.
constexpr double gpu_seconds_per_level = 25e-6;
/// The shares of the card's nominal rates that a factorization reaches.
constexpr double gpu_flops_share = 0.3;
constexpr double gpu_bandwidth_share = 0.05;

/// Hybrid memory pins what does not fit, sends it to the host, and fetches it for each sweep.
constexpr double hybrid_seconds_per_byte = 0.3e-9;

/// Some patterns are factored once and others a thousand times; set-up is spread over this many.
constexpr double expected_factorizations = 2;

/// Entries of A beyond which the GPU tends to win, once started and from cold.
constexpr Offset likely_entries_started = 40'000;
constexpr Offset likely_entries_cold = 3'000'000;

double cpu_seconds(const Workload& work, int threads) {
  const double rate = work.single_precision ? 2 * core_flops : core_flops;
  const double bytes = (work.entries + work.factor_entries) * work.scalar_bytes;
  const double one_core =
      work.flops / rate + bytes * core_seconds_per_byte + work.rows * core_seconds_per_row;
  const double serial = std::min(one_core, serial_seconds);
  const double shared = (one_core - serial) / std::pow(threads, parallel_exponent);
  return expected_factorizations * (serial + shared);
}

/// What even the fastest card would take.
double gpu_overhead_seconds(const Workload& work, bool started) {
  const double latency = gpu_latency_seconds + work.levels * gpu_seconds_per_level;
  return (started ? 0 : context_start_seconds) + gpu_setup_seconds +
         work.entries * gpu_setup_seconds_per_entry + expected_factorizations * latency;
}

double gpu_seconds(const Workload& work, const cuda::Gpu& gpu, bool started) {
  const double rate = work.single_precision ? gpu.single_flops : gpu.double_flops;
  const double bytes = work.factor_entries * work.scalar_bytes;
  const double once =
      work.flops / (gpu_flops_share * rate) + bytes / (gpu_bandwidth_share * gpu.bandwidth);
  return gpu_overhead_seconds(work, started) + expected_factorizations * once;
}

}  // namespace

DeviceChoice choose_cpu(std::string reason, const Settings& settings) {
  return {Device::cpu,
          fmt::format("{} thread{}", settings.threads, settings.threads == 1 ? "" : "s"),
          std::move(reason)};
}

Device likely_device(Offset entries, const Settings& settings) {
  if (settings.device != Device::automatic) return settings.device;
  const Offset enough = cuda::gpu_is_started() ? likely_entries_started : likely_entries_cold;
  return entries >= enough && cuda::find_gpu().gpu ? Device::gpu : Device::cpu;
}

DeviceChoice weigh_devices(const Workload& work, const cuda::Gpu& gpu, bool started,
                           const Settings& settings) {
  const bool is_limited = settings.memory_limit > 0 && settings.memory_limit < gpu.total_bytes;
  const Offset room = is_limited ? settings.memory_limit : gpu.total_bytes;
  const Offset bytes = work.gpu_bytes();
  if (work.overflows_cpu && work.overflows_cpu()) {
    return {Device::gpu, gpu.name, "the CPU would need more than the memory limit", gpu};
  }
  if (bytes > room && !(work.fits_as_hybrid && work.fits_as_hybrid(room))) {
    return choose_cpu(fmt::format("on the {} it would need {}, of {}", gpu.name,
                                  system::format_bytes(static_cast<double>(bytes)),
                                  system::format_bytes(static_cast<double>(room))),
                      settings);
  }
  const double overflow_seconds =
      static_cast<double>(std::max<Offset>(bytes - room, 0)) * hybrid_seconds_per_byte;
  if (gpu_seconds(work, gpu, started) + overflow_seconds < cpu_seconds(work, settings.threads)) {
    return {Device::gpu, gpu.name, "predicted to be faster than the CPU", gpu};
  }
  return choose_cpu(fmt::format("predicted to be faster than the {}", gpu.name), settings);
}

DeviceChoice choose_device(const Workload& work, const Settings& settings) {
  if (settings.device == Device::cpu) return choose_cpu("requested", settings);
  const bool requested = settings.device == Device::gpu;
  const bool started = cuda::gpu_is_started();
  if (!requested && cpu_seconds(work, settings.threads) < gpu_overhead_seconds(work, started) &&
      !(work.overflows_cpu && work.overflows_cpu())) {
    return choose_cpu("the problem is too small to gain from a GPU", settings);
  }
  const cuda::GpuSearch search = cuda::find_gpu();
  if (!search.gpu) {
    return requested ? DeviceChoice{Device::gpu, "none", search.reason}
                     : choose_cpu(search.reason, settings);
  }
  if (requested) return {Device::gpu, search.gpu->name, "requested", search.gpu};
  return weigh_devices(work, *search.gpu, started, settings);
}

}  // namespace corbel
