#include "distributed/room.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <string>

#include <fmt/core.h>

#include "comm/checksum.hpp"
#include "comm/gpu.hpp"
#include "core/system_machine.hpp"
#include "numeric/cuda/executor.hpp"
#include "numeric/cuda/factor_device.hpp"
#include "solver/memory.hpp"

namespace corbel::distributed {
namespace {

/// The ranks in one place, and the bytes that they want there.
struct Demand {
  int ranks = 0;
  Offset bytes = 0;
};

Demand demand_on(const comm::Group& group, const std::string& place, Offset bytes) {
  struct Claim {
    std::uint64_t place;
    Offset bytes;
  };
  const Claim mine{comm::checksum(place.data(), place.size()), bytes};
  Demand demand;
  for (const Claim& claim : group.all_gather(mine)) {
    if (claim.place == mine.place) demand = {demand.ranks + 1, demand.bytes + claim.bytes};
  }
  return demand;
}

}  // namespace

Offset find_gpu_room(const comm::Group& group, const Settings& settings) {
  std::string card;
  Offset free = 0;
  group.agree([&] {
    const cuda::GpuSearch search = cuda::find_gpu();
    if (!search.gpu) throw DeviceError("a GPU was requested, but " + search.reason);
    card = system::host_name() + comm::gpu::bus_id();
    ExecutorSettings unlimited = settings.for_executor();
    unlimited.memory_limit = 0;
    free = cuda::usable_bytes(unlimited);
  });
  const Offset part = std::max<Offset>(1, free / demand_on(group, card, 0).ranks);
  return settings.memory_limit > 0 ? std::min(part, settings.memory_limit) : part;
}

void require_host_room(const comm::Group& group, Offset bytes) {
  const Demand demand = demand_on(group, system::host_name(), bytes);
  group.agree([&] {
    require_host_memory(
        demand.ranks == 1
            ? "the factorization"
            : fmt::format("the factorization, for {} ranks on one host,", demand.ranks),
        static_cast<double>(demand.bytes));
  });
}

}  // namespace corbel::distributed
