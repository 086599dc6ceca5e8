// The memory that ranks can count on, where several share a GPU or a host.
#pragma once

#include "comm/group.hpp"
#include "solver/settings.hpp"

namespace corbel::distributed {

/// Collective. What this rank may take of its GPU: its part of what is free, within its limit.
/// Throws DeviceError on all ranks if one has no GPU.
Offset find_gpu_room(const comm::Group& group, const Settings& settings);

/// Collective. Throws MemoryError on all ranks if a host lacks the `bytes` of all its ranks.
void require_host_room(const comm::Group& group, Offset bytes);

}  // namespace corbel::distributed
