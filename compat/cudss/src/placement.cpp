#include "placement.hpp"

#include <algorithm>

#include "device.hpp"
#include "system.hpp"
#include "trouble.hpp"

namespace corbel::cudss {
namespace {

/// A caller means a GPU to be used if its arrays are there, unless it asks for hybrid execution.
Device choose_device(const cudssConfig& config, bool wants_gpu) {
  const std::string_view choice = environment("CORBEL_CUDSS_DEVICE");
  if (choice == "auto") return Device::automatic;
  if (choice == "cpu") return Device::cpu;
  if (choice == "gpu") return Device::gpu;
  if (!choice.empty()) invalid("CORBEL_CUDSS_DEVICE is ", choice, "; use auto, cpu or gpu");
  return wants_gpu && config[CUDSS_CONFIG_HYBRID_EXECUTE_MODE] == 0 ? Device::gpu
                                                                    : Device::automatic;
}

/// Those of MG mode. Empty for the current one alone.
std::vector<int> listed_gpus(const Call& call, const System& system) {
  const std::int64_t count = call.config[CUDSS_CONFIG_DEVICE_COUNT];
  if (count == 1) return {};
  const std::vector<int>& known = call.handle.devices;
  if (count > std::ssize(known)) {
    invalid("DEVICE_COUNT is ", count, ", but cudssCreateMg did not make the handle for so many");
  }
  std::vector<int> gpus = call.config.devices.empty() ? known : call.config.devices;
  if (count > std::ssize(gpus)) {
    invalid("DEVICE_COUNT is ", count, ", but DEVICE_INDICES has ", gpus.size());
  }
  gpus.resize(count);
  for (const int gpu : gpus) {
    if (std::ranges::count(known, gpu) > 0) continue;
    invalid("DEVICE_INDICES holds ", gpu, ", which cudssCreateMg was not given");
  }
  if (system.size() > 1 || system.schur_size || system.is_asynchronous ||
      system.processes.are_several()) {
    log(Level::hint, "batches, Schur complements, asynchronous calls and MGMN use one GPU each");
    return {};
  }
  return has_gpu() ? gpus : std::vector<int>{};
}

/// As Options has it: 0 is none. Several GPUs all get the least that was set for any.
std::int64_t memory_limit(const cudssConfig& config, const std::vector<int>& gpus) {
  if (config[CUDSS_CONFIG_HYBRID_MEMORY_MODE] == 0) return 0;
  std::int64_t least = gpus.empty() ? config[CUDSS_CONFIG_HYBRID_DEVICE_MEMORY_LIMIT] : -1;
  for (const auto& [gpu, limit] : config.memory_limits) {
    if (limit < 0 || std::ranges::count(gpus, gpu) == 0) continue;
    least = least < 0 ? limit : std::min(least, limit);
  }
  return least < 0 ? 0 : std::max<std::int64_t>(least, 1);
}

}  // namespace

void place(Options& options, const Call& call, const System& system, std::optional<Device> device,
           bool is_given_on_gpu) {
  std::vector<int> gpus = listed_gpus(call, system);
  const bool wants_gpu = system.processes.any(is_given_on_gpu) || !gpus.empty();
  options.device = device ? *device : choose_device(call.config, wants_gpu);
  // The limit would bind the CPU too, if that were chosen.
  if (options.device != Device::gpu) return;
  options.memory_limit = memory_limit(call.config, gpus);
  options.devices = std::move(gpus);
}

void follow_memory_limit(const Call& call) {
  System& system = call.data.analysed(call.handle.stream);
  if (system.device != Device::gpu) return;
  const std::int64_t limit = memory_limit(call.config, system.devices);
  const std::int64_t least = limit > 0 ? system.engine->device_minimum() : 0;
  if (limit < least) {
    log(Level::hint, "HYBRID_DEVICE_MEMORY_LIMIT is ", limit, " bytes, but the GPU needs ", least,
        ", so the CPU factors");
  }
  if (system.processes.any(limit < least)) {
    return analyse(call, Device::cpu);
  }
  if (!system.processes.any(limit != system.memory_limit)) return;
  warn_of_unread_trouble(system);
  if (!system.engine->limit_gpu_memory(limit)) return analyse(call, Device::gpu);
  system.memory_limit = limit;
  system.members.assign(system.size(), {});
}

}  // namespace corbel::cudss
