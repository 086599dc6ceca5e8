// Ranks within one process, each with its own current GPU, that last from one call to the next.
#pragma once

#include <corbel/communicator.hpp>

#include <functional>
#include <vector>

namespace corbel::distributed {

/// Rank 0 runs on the calling thread, where the caller's callbacks belong, and each of the others
/// on a thread that lives for one job.
class Crew {
 public:
  using Job = std::function<void(const Communicator&)>;

  /// `device` is `gpu`, or `cpu` if only the number of the devices counts. Throws DeviceError if
  /// one of them is missing.
  Crew(std::vector<int> devices, Device device);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  [[nodiscard]] int size() const { return static_cast<int>(devices_.size()); }
  /// Runs a job whose failures are collective, and rethrows the lowest rank's. The calling thread's
  /// current GPU stays as it is.
  void run(const Job& job) const;
  /// The same for a job that frees what a rank holds, and does not communicate.
  void clean_up(const std::function<void(int rank)>& job) const noexcept;

 private:
  void on_each_thread(const std::function<void(int rank)>& job) const;
  void select_device(int rank) const;

  std::vector<int> devices_;
  bool uses_gpus_;
  std::vector<Communicator> communicators_;
};

}  // namespace corbel::distributed
