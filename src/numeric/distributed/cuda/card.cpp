#include "numeric/distributed/card.hpp"

#include <corbel/options.hpp>

#include "numeric/cuda/hybrid/factors.hpp"

namespace corbel::distributed {
namespace {

/// Of the free memory, one part in this many is left to cuBLAS, cuSOLVER and the transport.
constexpr Offset spare_divisor = 16;

Offset find_capacity(const ExecutorSettings& settings) {
  if (settings.memory_limit > 0) return settings.memory_limit;
  std::size_t free = 0;
  std::size_t total = 0;
  cuda::check(cudaMemGetInfo(&free, &total), "measuring free memory");
  // The caller's pool may hold what the driver does not see as free.
  const bool has_pool = settings.allocator != nullptr && settings.allocator->allocate;
  const auto bytes = static_cast<Offset>(has_pool ? total : free);
  return bytes - bytes / spare_divisor;
}

class CudaCard final : public Card {
 public:
  CudaCard(std::unique_ptr<cyclic::Backend> backend, const ExecutorSettings& settings)
      : site_(
            std::move(backend), [this](Offset bytes) { return context_.allocate(bytes); },
            [this](void* memory, Offset bytes) { release(memory, bytes); }),
        context_(settings),
        capacity_(find_capacity(settings)) {
    context_.set_stream(site_.queue().stream());
  }

  [[nodiscard]] const Site& site() const override { return site_; }
  [[nodiscard]] Offset capacity() const override { return capacity_; }
  [[nodiscard]] Offset held_bytes() const override { return context_.held_bytes(); }
  [[nodiscard]] Offset peak_bytes() const override { return context_.peak_bytes(); }

  AnyFactors resident_factors(Type type, std::shared_ptr<const Structure> structure) override {
    return visit(type, [&]<class T>(T) {
      return AnyFactors(std::unique_ptr<Factors<T>>(cuda::make_factors<T>(context_, structure)));
    });
  }

  AnyFactors hybrid_factors(Type type, std::shared_ptr<const Structure> structure,
                            Offset bytes) override {
    return visit(type, [&]<class T>(T) {
      return AnyFactors(
          std::unique_ptr<Factors<T>>(cuda::make_hybrid_factors<T>(context_, structure, bytes)));
    });
  }

 private:
  /// A caller's allocator may hand the memory out again at once.
  void release(void* memory, Offset bytes) noexcept {
    const cuda::DeviceScope scope(context_.device());
    cudaStreamSynchronize(site_.backend().panel_queue().stream());
    cudaStreamSynchronize(context_.stream());
    context_.release(memory, bytes);
  }

  Site site_;
  cuda::Context context_;
  Offset capacity_;
};

}  // namespace

std::unique_ptr<Card> open_card(const ExecutorSettings& settings) {
  return std::make_unique<CudaCard>(cyclic::make_gpu_backend(), settings);
}

}  // namespace corbel::distributed
