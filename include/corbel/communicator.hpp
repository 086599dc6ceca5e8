// The ranks that solve a problem together. <corbel/mpi.hpp> makes them of an MPI communicator.
#pragma once

#include <corbel/choices.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

// What an ncclComm_t points to.
struct ncclComm;  // NOLINT(readability-identifier-naming)

namespace corbel {

namespace comm {
class Endpoint;
}

struct CommunicatorOptions {
  /// Unless this is `cpu`, the route for device data is chosen and checked, with each rank's
  /// current GPU. `gpu` makes a rank without one an error.
  Device device = Device::automatic;
  /// Seconds that the check at creation waits for an answer; 0 is CORBEL_COMM_TIMEOUT, or 120.
  double timeout = 0;
  /// Makes the ranks on a host take its GPUs in turn as their current ones, unless some rank has
  /// already chosen another than the first. `from_launcher` and `run_on_threads` always do.
  bool deal_gpus = false;
};

/// Starts gathering `bytes` from each rank into `all`, by rank, in host memory. Returns a function
/// that is called until it says that they have arrived. Either may throw.
using Allgather =
    std::function<std::function<bool()>(const void* mine, void* all, std::size_t bytes)>;

/// All ranks create a communicator together. It checks then that they answer and that data arrive
/// intact, and throws CommunicationError if not. Copies share it, and one thread uses it at a time.
/// A failure on one rank, in any routine that takes it, is thrown on all, and it stays usable.
class Communicator {
 public:
  /// This rank alone.
  Communicator();
  explicit Communicator(std::shared_ptr<comm::Endpoint> endpoint);

  /// All ranks that mpirun or srun started, or this rank alone if neither did. Initializes MPI if
  /// need be, and then finalizes it at exit.
  static Communicator from_launcher(const CommunicatorOptions& options = {});
  /// `handle` is what MPI_Comm_c2f returns.
  static Communicator from_mpi_handle(int handle, const CommunicatorOptions& options = {});
  /// `nccl` must outlive the result.
  static Communicator from_nccl(ncclComm* nccl, const CommunicatorOptions& options = {});
  static Communicator from_allgather(int rank, int size, Allgather allgather,
                                     const CommunicatorOptions& options = {});

  [[nodiscard]] int rank() const noexcept;
  [[nodiscard]] int size() const noexcept;
  /// What carries host data, such as "MPI (Open MPI v4.1.4)".
  [[nodiscard]] const std::string& transport() const noexcept;
  /// What carries device data, and why.
  [[nodiscard]] const std::string& device_route() const noexcept;

  /// Runs `body`, which may call Corbel's routines, on all ranks. If it throws on any, the others
  /// are released from those routines, and all throw the same Error. It must let errors pass.
  void together(const std::function<void()>& body) const;
  /// Gathers `bytes` of host memory from each rank into `all`, by rank.
  void all_gather(const void* mine, void* all, std::size_t bytes) const;

  /// For Corbel's own use.
  [[nodiscard]] const std::shared_ptr<comm::Endpoint>& endpoint() const noexcept {
    return endpoint_;
  }

 private:
  std::shared_ptr<comm::Endpoint> endpoint_;
};

/// Runs `body` as `ranks` ranks, each on a thread of this process, and waits for them. Rethrows
/// what the first to fail threw.
void run_on_threads(int ranks, const std::function<void(const Communicator&)>& body,
                    const CommunicatorOptions& options = {});

}  // namespace corbel
