// The CPU as a back end. BLAS uses as many threads as the caller has set for it.
#include <cstdlib>

#include <fmt/core.h>

#include "core/system.hpp"
#include "dense/backend.hpp"
#include "dense/cpu/host_queue.hpp"
#include "numeric/cuda/executor.hpp"

namespace corbel::cyclic {
namespace {

/// Reading the system's free memory costs more than a smaller allocation does.
constexpr Offset checked_bytes = Offset{64} << 20;

class CpuBackend final : public Backend {
 public:
  [[nodiscard]] Device device() const override { return Device::cpu; }

  // BLAS is near its peak from a depth of 128, and has half of it at 16. A message of 2¹⁶ elements
  // hides its latency and stays in the cache.
  [[nodiscard]] Tuning tuning(Index order) const override {
    return {.panel = order >= 8192 ? 256 : 128, .least_block = 16, .tile = 64, .message = 1 << 16};
  }

  [[nodiscard]] Queue& main_queue() override { return main_; }
  [[nodiscard]] Queue& panel_queue() override { return panel_; }
  [[nodiscard]] bool is_asynchronous() const override { return false; }
  void enter(CUstream_st* /*stream*/) override {}
  void leave() noexcept override {}

  [[nodiscard]] void* allocate(Offset bytes) override {
    if (bytes >= checked_bytes)
      system::require_memory(static_cast<double>(bytes), "dense workspace");
    void* memory = std::malloc(bytes);
    if (memory == nullptr) {
      throw MemoryError(fmt::format("the system refused {} of dense workspace; use more ranks",
                                    system::format_bytes(static_cast<double>(bytes))));
    }
    if (bytes >= checked_bytes) system::prefer_huge_pages(memory, bytes);
    return memory;
  }
  void release(void* memory, Offset /*bytes*/) noexcept override { std::free(memory); }

  [[nodiscard]] bool can_address(const void* memory) const override {
    if (!cuda::is_device_memory(memory)) return true;
    throw InputError("a grid on CPUs was given device memory; make it with Device::gpu");
  }

 private:
  HostQueue main_;
  HostQueue panel_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace corbel::cyclic
