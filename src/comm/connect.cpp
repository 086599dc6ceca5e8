#include "comm/connect.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "comm/checksum.hpp"
#include "comm/endpoint.hpp"
#include "comm/gpu.hpp"
#include "comm/group.hpp"
#include "comm/nccl.hpp"
#include "comm/self_check.hpp"
#include "core/log.hpp"
#include "core/system_machine.hpp"

namespace corbel::comm {
namespace {

enum class Route { automatic, nccl, mpi, host };

Route requested_route() {
  const char* text = std::getenv("CORBEL_DEVICE_ROUTE");
  const std::string_view name = text != nullptr ? text : "";
  if (name.empty() || name == "auto") return Route::automatic;
  if (name == "nccl") return Route::nccl;
  if (name == "mpi") return Route::mpi;
  if (name == "host") return Route::host;
  throw InputError(
      fmt::format("CORBEL_DEVICE_ROUTE is \"{}\"; it must be auto, nccl, mpi or host", name));
}

std::uint64_t digest(const std::string& text) { return checksum(text.data(), text.size()); }

/// What a rank tells the others of itself.
struct Seat {
  std::uint64_t host = 0;
  std::uint64_t gpu = 0;  ///< 0 is none
  Route requested = Route::automatic;
  int claims_device_memory = 0;
};

std::vector<Seat> take_seats(const Communicator& communicator, const CommunicatorOptions& options) {
  Endpoint& endpoint = *communicator.endpoint();
  std::vector<Seat> seats;
  together(communicator, [&] {
    const Group world(communicator);
    const Device device = options.device;
    world.require_same("creating a communicator", {{"the device", static_cast<int>(device)},
                                                   {"deal_gpus", options.deal_gpus}});
    Seat mine{digest(system::host_name()), 0, requested_route(),
              endpoint.traits().claims_device_memory};
    const std::vector<std::uint64_t> hosts = world.all_gather(mine.host);
    endpoint.local_size = static_cast<int>(std::ranges::count(hosts, mine.host));
    endpoint.local_rank =
        static_cast<int>(std::count(hosts.begin(), hosts.begin() + world.rank(), mine.host));

    const int gpus = device == Device::cpu ? 0 : gpu::count();
    int chosen = options.deal_gpus && gpus > 1 ? gpu::current() : 0;
    world.sum(&chosen, 1);
    try {
      if (gpus == 0) throw DeviceError("no GPU was found; `corbel doctor` tells why");
      if (options.deal_gpus && chosen == 0 && gpus > 1) gpu::select(endpoint.local_rank % gpus);
      mine.gpu = digest(gpu::bus_id());
    } catch (const DeviceError&) {
      if (device == Device::gpu) throw;
    }
    seats = world.all_gather(mine);
  });
  return seats;
}

bool have_own_gpus(const std::vector<Seat>& seats) {
  std::set<std::pair<std::uint64_t, std::uint64_t>> gpus;
  for (const Seat& seat : seats) gpus.emplace(seat.host, seat.gpu);
  return gpus.size() == seats.size();
}

/// Each function sets a route up and checks it, or throws the same Error on all ranks.
class RouteTrials {
 public:
  explicit RouteTrials(const Communicator& communicator)
      : communicator_(communicator), endpoint_(*communicator.endpoint()) {}

  void nccl(ncclComm* callers) {
    DeviceRoute route;
    together(communicator_, [&] {
      const Group world(communicator_);
      Nccl::Id id{};
      world.agree([&] {
        route.description = Nccl::name();
        if (callers == nullptr && world.rank() == 0) id = Nccl::make_id();
      });
      world.broadcast(&id, 1, 0);
      route.nccl = callers != nullptr ? std::make_shared<Nccl>(callers)
                                      : std::make_shared<Nccl>(id, world.rank(), world.size(),
                                                               endpoint_.timeout / 2);
    });
    check(route);
  }

  void direct() { check({.direct = true, .description = "CUDA-aware " + endpoint_.traits().name}); }
  void host() { check({.description = "pinned host buffers"}); }

 private:
  void check(const DeviceRoute& route) {
    endpoint_.route = route;
    try {
      check_delivery(communicator_, true, route.description);
    } catch (...) {
      if (route.nccl) route.nccl->abort();
      endpoint_.route = {};
      throw;
    }
  }

  const Communicator& communicator_;
  Endpoint& endpoint_;
};

void choose_route(const Communicator& communicator, const CommunicatorOptions& options,
                  ncclComm* nccl, const std::vector<Seat>& seats) {
  Endpoint& endpoint = *communicator.endpoint();
  RouteTrials trials(communicator);
  const Route requested = seats[0].requested;
  if (requested == Route::host) return trials.host();
  if (requested == Route::nccl || nccl != nullptr) return trials.nccl(nccl);
  if (requested == Route::mpi) {
    if (endpoint.traits().is_mpi) return trials.direct();
    throw InputError("CORBEL_DEVICE_ROUTE is \"mpi\", but this communicator is not made of MPI");
  }

  std::string reasons;
  const auto passes = [&](const std::function<void()>& trial) {
    try {
      trial();
      return true;
    } catch (const Error& error) {
      if (endpoint.is_broken()) throw;
      log_line(LogLevel::warning, "a route for device data is not used: {}", error.what());
      reasons += fmt::format("{}{}", reasons.empty() ? "" : "; ", error.what());
      return false;
    }
  };
  if (!have_own_gpus(seats)) {
    reasons = "ranks share a GPU, which NCCL refuses";
  } else if (passes([&] { trials.nccl(nullptr); })) {
    return;
  }
  if (!std::ranges::all_of(seats, &Seat::claims_device_memory) ||
      !passes([&] { trials.direct(); })) {
    try {
      trials.host();
    } catch (const Error& error) {
      // A GPU that is full or busy must not keep the CPUs from working.
      if (options.device == Device::gpu || error.status() == Status::communication_failure) {
        throw;
      }
      endpoint.route.description = "pinned host buffers";
      reasons = fmt::format("not checked: {}", error.what());
    }
  }
  endpoint.route.description += fmt::format(" ({})", reasons);
}

}  // namespace

double creation_timeout(const CommunicatorOptions& options) {
  // Ranks of a large job can reach their first call minutes apart.
  constexpr double usual_seconds = 120;
  constexpr double most_seconds = 1e9;
  double seconds = options.timeout;
  if (seconds == 0) {
    const char* text = std::getenv("CORBEL_COMM_TIMEOUT");
    seconds = text != nullptr && *text != '\0' ? std::atof(text) : usual_seconds;
  }
  if (seconds > 0) return std::min(seconds, most_seconds);
  throw InputError("the timeout, or CORBEL_COMM_TIMEOUT, must be a positive number of seconds");
}

Communicator connect(std::unique_ptr<Transport> transport, const CommunicatorOptions& options,
                     ncclComm* nccl) {
  const Communicator communicator(std::make_shared<Endpoint>(std::move(transport)));
  Endpoint& endpoint = *communicator.endpoint();
  endpoint.timeout = creation_timeout(options);
  check_delivery(communicator, false, communicator.transport());

  const std::vector<Seat> seats = take_seats(communicator, options);
  const auto without_gpu = std::ranges::find(seats, 0U, &Seat::gpu);
  if (communicator.size() == 1) {
    endpoint.route.description = "none (one rank)";
  } else if (options.device == Device::cpu) {
    endpoint.route.description = "pinned host buffers (not checked: created for the CPU)";
  } else if (without_gpu != seats.end()) {
    endpoint.route.description =
        fmt::format("none (rank {} has no GPU)", without_gpu - seats.begin());
  } else {
    choose_route(communicator, options, nccl, seats);
  }
  // From here on a wait may be for another rank's long computation.
  endpoint.timeout = 0;
  if (communicator.rank() == 0) {
    log_line(LogLevel::decision, "{} ranks; host data by {}; device data by {}",
             communicator.size(), communicator.transport(), communicator.device_route());
  }
  return communicator;
}

}  // namespace corbel::comm
