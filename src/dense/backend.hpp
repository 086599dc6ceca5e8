// One rank's device: its memory, and two queues, so that a panel can overtake an update.
#pragma once

#include <memory>

#include "dense/queue.hpp"

namespace corbel::cyclic {

/// Block sizes that suit a device.
struct Tuning {
  Index panel;        ///< the most columns in one step of a factorization
  Index least_block;  ///< a large matrix in smaller blocks is worth redistributing
  Index tile;         ///< a triangle's update is cut into pieces of this width along the diagonal
  Offset message;     ///< about the most elements that a rank sends in one round of an exchange
};

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual Device device() const = 0;
  /// For a matrix whose shorter side is `order`.
  [[nodiscard]] virtual Tuning tuning(Index order) const = 0;

  /// All work goes here, except inside `run_pipeline`.
  [[nodiscard]] virtual Queue& main_queue() = 0;
  /// Has priority.
  [[nodiscard]] virtual Queue& panel_queue() = 0;
  /// Whether the host goes on while queues work.
  [[nodiscard]] virtual bool is_asynchronous() const = 0;

  /// Around each public routine: takes the device, and orders the main queue after `stream`.
  /// `leave` waits for both queues.
  virtual void enter(CUstream_st* stream) = 0;
  virtual void leave() noexcept = 0;

  /// Throws MemoryError. Algorithms use a Workspace.
  [[nodiscard]] virtual void* allocate(Offset bytes) = 0;
  /// Waits for work that may use the memory.
  virtual void release(void* memory, Offset bytes) noexcept = 0;
  /// Whether the queues can work on the caller's memory where it is. If not, they can upload it.
  [[nodiscard]] virtual bool can_address(const void* memory) const = 0;
};

std::unique_ptr<Backend> make_cpu_backend();
/// On the current GPU. Throws DeviceError if there is none, or cuBLAS or cuSOLVER does not load.
std::unique_ptr<Backend> make_gpu_backend();

}  // namespace corbel::cyclic
