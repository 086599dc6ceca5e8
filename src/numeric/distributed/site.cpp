#include "numeric/distributed/site.hpp"

namespace corbel::distributed {

class Site::Lent final : public cyclic::Backend {
 public:
  Lent(std::shared_ptr<State> state, cyclic::Tuning tuning)
      : state_(std::move(state)), tuning_(tuning) {}

  [[nodiscard]] Device device() const override { return owner().device(); }
  [[nodiscard]] cyclic::Tuning tuning(Index /*order*/) const override { return tuning_; }
  [[nodiscard]] cyclic::Queue& main_queue() override { return owner().main_queue(); }
  [[nodiscard]] cyclic::Queue& panel_queue() override { return owner().panel_queue(); }
  [[nodiscard]] bool is_asynchronous() const override { return owner().is_asynchronous(); }
  void enter(CUstream_st* stream) override { owner().enter(stream); }
  void leave() noexcept override { owner().leave(); }
  [[nodiscard]] void* allocate(Offset bytes) override { return state_->take(bytes); }
  void release(void* memory, Offset bytes) noexcept override { state_->give_back(memory, bytes); }
  [[nodiscard]] bool can_address(const void* memory) const override {
    return owner().can_address(memory);
  }

 private:
  [[nodiscard]] Backend& owner() const { return *state_->backend; }

  std::shared_ptr<State> state_;
  cyclic::Tuning tuning_;
};

void* Site::State::take(Offset bytes) {
  void* memory = allocate(bytes);
  held += bytes;
  peak = std::max(peak, held);
  return memory;
}

void Site::State::give_back(void* memory, Offset bytes) noexcept {
  release(memory, bytes);
  held -= bytes;
}

Site::Site(std::unique_ptr<cyclic::Backend> backend, Allocate allocate, Release release)
    : state_(std::make_shared<State>(
          State{std::move(backend), std::move(allocate), std::move(release)})) {}

std::unique_ptr<cyclic::Backend> Site::lend(const distribution::FrontGrid& grid,
                                            Index order) const {
  cyclic::Tuning tuning = backend().tuning(order);
  tuning.panel = grid.panel_width();
  tuning.message = Offset{std::max(order, 1)} * grid.search_width(order);
  // The forecast has no room for a copy of a front in wider blocks.
  tuning.least_block = std::min(tuning.least_block, distribution::least_block);
  return std::make_unique<Lent>(state_, tuning);
}

std::shared_ptr<void> Site::allocate(Offset bytes) const {
  if (bytes == 0) return nullptr;
  return {state_->take(bytes),
          [state = state_, bytes](void* memory) { state->give_back(memory, bytes); }};
}

}  // namespace corbel::distributed
