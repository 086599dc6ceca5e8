#include "numeric/cuda/factor_device.hpp"

#include <corbel/options.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/parallel.hpp"
#include "numeric/cuda/executor.hpp"
#include "numeric/cuda/hybrid/factors.hpp"
#include "numeric/cuda/range.hpp"
#include "symbolic/device_memory.hpp"

namespace corbel::cuda {
namespace {

/// Rows for one host thread at a time: enough to outweigh waking it.
constexpr Offset grain = Offset{1} << 14;

/// Left free for kernels that are yet to be loaded, and for allocations being rounded up.
constexpr Offset driver_reserve_bytes = Offset{256} << 20;
/// But no more than one part in this many.
constexpr Offset driver_reserve_share = 8;

/// What the device and its latest factors share.
struct Holdings {
  explicit Holdings(const ExecutorSettings& given) : context(given), settings(given) {}

  Context context;
  ExecutorSettings settings;
  int sweep_width = 1;
  Offset host_bytes = 0;
};

/// Hybrid factors whose vectors come from the host, and go back there.
template <class T>
class HostFacingFactors final : public Factors<T> {
 public:
  HostFacingFactors(Holdings& holdings, std::shared_ptr<const Structure> structure, Offset room)
      : holdings_(holdings),
        context_(holdings.context),
        n_(structure->n),
        border_(structure->border),
        width_(hybrid_sweep_vectors(vector_bytes(), room)),
        vectors_(context_),
        factors_(make_hybrid_factors<T>(context_, std::move(structure),
                                        room - width_ * vector_bytes())) {
    vectors_.reserve(n_ * width_);
    holdings.sweep_width = width_;
    holdings.host_bytes = 0;
  }

  FactorSummary factor(const T* entries, const FactorRequest& request) override {
    const DeviceScope scope(context_.device());
    const Range range("corbel: factor");
    const FactorSummary summary = factors_->factor(entries, request);
    holdings_.host_bytes = factors_->host_bytes();
    return summary;
  }

  [[nodiscard]] std::vector<T> update_block() const override {
    const DeviceScope scope(context_.device());
    return factors_->update_block();
  }

  void copy_update_block(T* block) const override {
    const DeviceScope scope(context_.device());
    factors_->copy_update_block(block);
    context_.finish();
  }

  void copy_update_columns(Index first, Index count, T* columns) const override {
    const DeviceScope scope(context_.device());
    factors_->copy_update_columns(first, count, columns);
    context_.finish();
  }

  // All but the border stays on the device between these two, if there is room.

  void forward(T* x, int count, Operation operation) override {
    if (count > width_) return forward_alone(x, count, operation);
    sweep(&Factors<T>::forward, x, count, operation, 0, n_ - border_);
  }

  void backward(T* x, int count, Operation operation) override {
    if (count > width_) return backward_alone(x, count, operation);
    sweep(&Factors<T>::backward, x, count, operation, n_ - border_, 0);
  }

  void forward_alone(T* x, int count, Operation operation) override {
    sweep_in_strips(&Factors<T>::forward_alone, x, count, operation);
  }

  void backward_alone(T* x, int count, Operation operation) override {
    sweep_in_strips(&Factors<T>::backward_alone, x, count, operation);
  }

  void describe(bool with_columns, const std::function<void(const Pivot&)>& visit) const override {
    const DeviceScope scope(context_.device());
    factors_->describe(with_columns, visit);
  }

  [[nodiscard]] Determinant determinant() const override {
    const DeviceScope scope(context_.device());
    return factors_->determinant();
  }

 private:
  using Sweep = void (Factors<T>::*)(T*, int, Operation);

  [[nodiscard]] Offset vector_bytes() const { return n_ * Offset{sizeof(T)}; }

  /// Takes the rows of x from `first_in` on to the device, and those from `first_out` on back.
  void sweep(Sweep half, T* x, int count, Operation operation, Offset first_in, Offset first_out) {
    const DeviceScope scope(context_.device());
    const Range range("corbel: sweep");
    T* const on_device = vectors_.data();
    const auto bytes_from = [&](Offset first) { return (n_ - first) * count * sizeof(T); };
    // A backward sweep would wait for a border entry that looked unpublished, as a caller's NaN
    // may.
    std::replace_if(
        x + (n_ - border_) * count, x + n_ * count,
        [](T value) { return std::isnan(std::real(value)) || std::isnan(std::imag(value)); },
        T(std::numeric_limits<RealOf<T>>::quiet_NaN()));
    context_.upload(on_device + first_in * count, x + first_in * count, bytes_from(first_in));
    (factors_.get()->*half)(on_device, count, operation);
    context_.download(x + first_out * count, on_device + first_out * count, bytes_from(first_out));
  }

  void sweep_in_strips(Sweep half, T* x, int count, Operation operation) {
    if (count <= width_) return sweep(half, x, count, operation, 0, 0);
    strip_.resize(n_ * width_);
    for (int first = 0; first < count; first += width_) {
      const int width = std::min(width_, count - first);
      parallel_for(context_.threads(), n_, grain, [&](Offset i) {
        std::copy_n(x + i * count + first, width, strip_.data() + i * width);
      });
      sweep(half, strip_.data(), width, operation, 0, 0);
      parallel_for(context_.threads(), n_, grain, [&](Offset i) {
        std::copy_n(strip_.data() + i * width, width, x + i * count + first);
      });
    }
  }

  Holdings& holdings_;
  Context& context_;
  Offset n_;
  Offset border_;
  int width_;
  Buffer<T> vectors_;
  std::unique_ptr<HybridFactors<T>> factors_;
  Array<T> strip_;
};

template <class T>
class GpuFactorDevice final : public FactorDevice<T> {
 public:
  explicit GpuFactorDevice(const ExecutorSettings& settings) : holdings_(settings) {}

  std::unique_ptr<Factors<T>> make_factors(std::shared_ptr<const Structure> structure) override {
    return make<T>(std::move(structure));
  }

  std::unique_ptr<Factors<SingleOf<T>>> make_single_factors(
      std::shared_ptr<const Structure> structure) override {
    return make<SingleOf<T>>(std::move(structure));
  }

  [[nodiscard]] int sweep_width() const override { return holdings_.sweep_width; }
  [[nodiscard]] bool holds(const void* pointer) const override { return is_device_memory(pointer); }

  void copy(DenseView<const T> from, DenseView<T> to) override {
    Context& context = holdings_.context;
    const DeviceScope scope(context.device());
    context.copy(to.data, to.stride * sizeof(T), from.data, from.stride * sizeof(T),
                 from.rows * sizeof(T), from.columns);
    context.finish();
  }

  void set_stream(CUstream_st* stream) override { holdings_.context.set_stream(stream); }
  [[nodiscard]] Offset peak_bytes() const override { return holdings_.context.peak_bytes(); }
  [[nodiscard]] Offset host_bytes() const override { return holdings_.host_bytes; }

 private:
  template <class F>
  std::unique_ptr<Factors<F>> make(std::shared_ptr<const Structure> structure) {
    const DeviceScope scope(holdings_.context.device());
    const Range range("corbel: plan");
    return std::make_unique<HostFacingFactors<F>>(holdings_, std::move(structure),
                                                  usable_bytes(holdings_.settings));
  }

  Holdings holdings_;
};

}  // namespace

Offset usable_bytes(const ExecutorSettings& settings) {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking how much memory is free");
  const bool has_allocator = settings.allocator != nullptr && settings.allocator->allocate;
  const auto open = static_cast<Offset>(has_allocator ? total : free);
  const Offset on_card =
      std::max<Offset>(open - std::min(driver_reserve_bytes, open / driver_reserve_share), 1);
  return settings.memory_limit > 0 ? std::min(settings.memory_limit, on_card) : on_card;
}

template <class T>
std::unique_ptr<FactorDevice<T>> make_factor_device(const ExecutorSettings& settings) {
  return std::make_unique<GpuFactorDevice<T>>(settings);
}

#define CORBEL_INSTANTIATE(T) \
  template std::unique_ptr<FactorDevice<T>> make_factor_device<T>(const ExecutorSettings&);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
