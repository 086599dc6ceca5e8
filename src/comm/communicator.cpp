#include <corbel/communicator.hpp>

#include <mutex>
#include <thread>
#include <vector>

#include <fmt/core.h>

#include "comm/connect.hpp"
#include "comm/endpoint.hpp"
#include "comm/group.hpp"
#include "comm/mpi_library.hpp"
#include "comm/mpi_transport.hpp"
#include "comm/nccl.hpp"
#include "comm/rounds.hpp"
#include "comm/threads.hpp"

namespace corbel {
namespace {

CommunicatorOptions dealing_gpus(CommunicatorOptions options) {
  options.deal_gpus = true;
  return options;
}

}  // namespace

Communicator::Communicator()
    : endpoint_(std::make_shared<comm::Endpoint>(std::move(comm::make_thread_transports(1)[0]))) {}

Communicator::Communicator(std::shared_ptr<comm::Endpoint> endpoint)
    : endpoint_(std::move(endpoint)) {}

Communicator Communicator::from_launcher(const CommunicatorOptions& options) {
  if (!comm::find_launch()) return {};
  const double timeout = comm::creation_timeout(options);
  return comm::connect(comm::make_mpi_transport(comm::start_mpi_world(), timeout),
                       dealing_gpus(options));
}

Communicator Communicator::from_mpi_handle(int handle, const CommunicatorOptions& options) {
  return comm::connect(comm::make_mpi_transport(handle, comm::creation_timeout(options)), options);
}

Communicator Communicator::from_nccl(ncclComm* nccl, const CommunicatorOptions& options) {
  if (nccl == nullptr) throw InputError("the NCCL communicator is null");
  return comm::connect(comm::make_nccl_transport(nccl), options, nccl);
}

Communicator Communicator::from_allgather(int rank, int size, Allgather allgather,
                                          const CommunicatorOptions& options) {
  if (rank < 0 || rank >= size) {
    throw InputError(fmt::format("there is no rank {} among {}; ranks count from 0", rank, size));
  }
  if (!allgather) throw InputError("the allgather function is empty");
  return comm::connect(
      comm::make_round_transport("the caller's allgather", rank, size, std::move(allgather)),
      options);
}

int Communicator::rank() const noexcept { return endpoint_->traits().rank; }
int Communicator::size() const noexcept { return endpoint_->traits().size; }
const std::string& Communicator::transport() const noexcept { return endpoint_->traits().name; }
const std::string& Communicator::device_route() const noexcept {
  return endpoint_->route.description;
}

void Communicator::together(const std::function<void()>& body) const {
  comm::together(*this, body);
}

void Communicator::all_gather(const void* mine, void* all, std::size_t bytes) const {
  together([&] {
    if (bytes > 0 && (mine == nullptr || all == nullptr)) {
      throw InputError("all_gather: a buffer is null");
    }
    comm::Group(*this).all_gather_bytes(mine, all, bytes, {});
  });
}

void run_on_threads(int ranks, const std::function<void(const Communicator&)>& body,
                    const CommunicatorOptions& options) {
  // There is a queue for each pair of ranks.
  constexpr int most_ranks = 256;
  if (ranks < 1 || ranks > most_ranks) {
    throw InputError(
        fmt::format("{} ranks were asked for; threads serve 1 to {}", ranks, most_ranks));
  }
  std::mutex mutex;
  std::exception_ptr first_error;
  const auto run = [&](std::unique_ptr<comm::Transport> transport) {
    std::shared_ptr<comm::Endpoint> endpoint;
    try {
      const Communicator communicator = comm::connect(std::move(transport), dealing_gpus(options));
      endpoint = communicator.endpoint();
      body(communicator);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (!first_error) first_error = std::current_exception();
    }
    // Only now, so that the errors of ranks that miss this one come second.
    if (endpoint) endpoint->close();
  };
  {
    // In this order, so that if a thread cannot start, the ranks without one are closed first.
    std::vector<std::jthread> threads;
    std::vector<std::unique_ptr<comm::Transport>> transports = comm::make_thread_transports(ranks);
    for (auto& transport : transports) threads.emplace_back(run, std::move(transport));
  }
  if (first_error) std::rethrow_exception(first_error);
}

}  // namespace corbel
