// Where a system is factored: on the CPU or on which GPUs, and within how much of their memory.
#pragma once

#include <optional>

#include "phases.hpp"

namespace corbel::cudss {

/// Sets the options' device, devices and memory limit. All processes call it, and get one device.
void place(Options& options, const Call& call, const System& system, std::optional<Device> device,
           bool is_given_on_gpu);

/// Callers set HYBRID_DEVICE_MEMORY_LIMIT after the analysis, which may then be done again.
void follow_memory_limit(const Call& call);

}  // namespace corbel::cudss
