// Where blocks lie and are worked on: the host or a GPU, with the memory that they take counted.
#pragma once

#include <functional>
#include <memory>

#include "dense/backend.hpp"
#include "numeric/cpu/memory.hpp"
#include "symbolic/distribution/front_grid.hpp"

namespace corbel::distributed {

using cyclic::Axis;
using cyclic::Block;
using cyclic::Matrix;
using cyclic::Type;

/// A dense back end's queues with another source of memory. Copies share both, and the count.
class Site {
 public:
  using Allocate = std::function<void*(Offset bytes)>;
  using Release = std::function<void(void* memory, Offset bytes)>;

  Site() = default;
  Site(std::unique_ptr<cyclic::Backend> backend, Allocate allocate, Release release);

  [[nodiscard]] bool is_host() const { return backend().device() == Device::cpu; }
  [[nodiscard]] cyclic::Backend& backend() const { return *state_->backend; }
  [[nodiscard]] cyclic::Queue& queue() const { return backend().main_queue(); }
  /// For a mesh, whose workspace then comes from here, and whose steps suit a front of that order.
  [[nodiscard]] std::unique_ptr<cyclic::Backend> lend(const distribution::FrontGrid& grid,
                                                      Index order) const;

  /// Not initialized; null for no bytes. Throws MemoryError.
  [[nodiscard]] std::shared_ptr<void> allocate(Offset bytes) const;
  [[nodiscard]] Offset held_bytes() const { return state_->held; }
  [[nodiscard]] Offset peak_bytes() const { return state_->peak; }
  /// That its queues have done so far.
  [[nodiscard]] double flops() const { return queue().flops() + backend().panel_queue().flops(); }

 private:
  class Lent;
  struct State {
    std::unique_ptr<cyclic::Backend> backend;
    Allocate allocate;
    Release release;
    Offset held = 0;
    Offset peak = 0;

    void* take(Offset bytes);
    void give_back(void* memory, Offset bytes) noexcept;
  };

  std::shared_ptr<State> state_;
};

/// Its products are shared among `threads` threads, so BLAS should use one: see cpu::SerialBlas.
Site make_host_site(int threads, const std::shared_ptr<cpu::MemoryBudget>& budget);

}  // namespace corbel::distributed
