// The GPU as a back end.
#include "dense/backend.hpp"

#include <optional>

#include "dense/cuda/device_queue.hpp"
#include "numeric/cuda/executor.hpp"

namespace corbel::cyclic {
namespace {

class GpuBackend final : public Backend {
 public:
  [[nodiscard]] Device device() const override { return Device::gpu; }

  // cuBLAS's products reach three quarters of their peak at a depth of 256, and keep gaining up to
  // 1,024. A wider panel takes longer, and only a large update hides that.
  [[nodiscard]] Tuning tuning(Index order) const override {
    const Index panel = order >= 24576 ? widest_device_panel : order >= 6144 ? 512 : 256;
    return {.panel = panel, .least_block = 128, .tile = 512, .message = 1 << 24};
  }

  [[nodiscard]] Queue& main_queue() override { return main_; }
  [[nodiscard]] Queue& panel_queue() override { return panel_; }
  [[nodiscard]] bool is_asynchronous() const override { return true; }

  void enter(CUstream_st* stream) override {
    scope_.emplace(main_.context().device());
    try {
      if (cuda::is_capturing(stream)) {
        throw InputError(
            "the dense routines wait for their results, so a graph cannot capture them");
      }
      main_.wait_for(stream);
    } catch (...) {
      scope_.reset();
      throw;
    }
  }

  void leave() noexcept override {
    // A routine that succeeded has already seen its work's errors.
    for (const DeviceQueue* queue : {&main_, &panel_}) cudaStreamSynchronize(queue->stream());
    cudaGetLastError();
    scope_.reset();
  }

  [[nodiscard]] void* allocate(Offset bytes) override { return main_.context().allocate(bytes); }

  void release(void* memory, Offset bytes) noexcept override {
    const cuda::DeviceScope scope(main_.context().device());
    for (const DeviceQueue* queue : {&main_, &panel_}) cudaStreamSynchronize(queue->stream());
    main_.context().release(memory, bytes);
  }

  [[nodiscard]] bool can_address(const void* memory) const override {
    return main_.context().can_address(memory);
  }

 private:
  DeviceQueue main_{DeviceQueue::Priority::low};
  DeviceQueue panel_{DeviceQueue::Priority::high};
  std::optional<cuda::DeviceScope> scope_;
};

}  // namespace

std::unique_ptr<Backend> make_gpu_backend() {
  const cuda::GpuSearch search = cuda::find_gpu();
  if (!search.gpu) throw DeviceError("no GPU can be used: " + search.reason);
  return std::make_unique<GpuBackend>();
}

}  // namespace corbel::cyclic
