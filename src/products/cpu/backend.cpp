// The CPU as a back end.
#include <cstring>
#include <new>

#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "core/system.hpp"
#include "numeric/cuda/executor.hpp"
#include "products/cpu/kernels.hpp"

namespace corbel::products {
namespace {

constexpr std::align_val_t cache_line{64};
/// Asking the system for its free memory takes longer than filling less than this.
constexpr std::size_t large_bytes = std::size_t{64} << 20;

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const ProductOptions& options) : options_(options) {}

  [[nodiscard]] Card card() const override { return {}; }

  Storage allocate(std::size_t bytes) override {
    const auto size = static_cast<double>(bytes);
    if (bytes >= large_bytes) system::require_memory(size, "the product");
    void* memory = ::operator new(bytes, cache_line, std::nothrow);
    if (memory == nullptr) {
      throw MemoryError("the product needs " + system::format_bytes(size) +
                        " of memory, which the system refused; free some");
    }
    if (bytes >= large_bytes) system::prefer_huge_pages(memory, bytes);
    return {memory, [](void* block) { ::operator delete(block, cache_line); }};
  }

  [[nodiscard]] bool can_address(const void* pointer, int /*element_bytes*/) const override {
    return !cuda::is_device_memory(pointer);
  }

  void copy(void* to, Offset to_pitch, const void* from, Offset from_pitch, Offset bytes,
            Offset runs) override {
    if (bytes == 0) return;
    if (cuda::is_device_memory(to) || cuda::is_device_memory(from)) {
      if (!gpu_) gpu_ = make_gpu_backend(options_);
      gpu_->copy(to, to_pitch, from, from_pitch, bytes, runs);
      gpu_->finish();
      return;
    }
    for (Offset k = 0; k < runs; ++k) {
      std::memcpy(static_cast<char*>(to) + k * to_pitch,
                  static_cast<const char*>(from) + k * from_pitch, bytes);
    }
  }

  void fill(void* memory, int byte, Offset bytes) override { std::memset(memory, byte, bytes); }
  void finish() override {}

  double seconds(const std::function<void()>& work) override {
    const Stopwatch stopwatch;
    work();
    return stopwatch.seconds();
  }

  bool gemm(const Gemm& gemm, const MatmulConfiguration& configuration) override {
    host::gemm(gemm, configuration, options_.threads);
    return true;
  }
  void add_parts(const Gemm& gemm, const MatmulInput& sums, int parts) override {
    host::add_parts(gemm, sums, parts, options_.threads);
  }
  void weigh(const Weighing& weighing) override { host::weigh(weighing, options_.threads); }

  void gemv(const StridedView<const void>& a, const VectorTask& task) override {
    host::gemv(a, task, options_.threads);
  }
  std::unique_ptr<SparseRows> prepare(const Pattern& pattern) override {
    return host::prepare(pattern, options_.threads);
  }
  void gather(ScalarType type, const void* from, const Offset* sources, Offset count,
              void* to) override {
    with_scalar(type, [&]<class T>(T /*type*/) {
      parallel_for(options_.threads, count, host::grain, [&](Offset k) {
        static_cast<T*>(to)[k] = static_cast<const T*>(from)[sources[k]];
      });
    });
  }

  void rescale(const Rescaling& rescaling) override { host::rescale(rescaling, options_.threads); }
  void factor_panel(const Lu& lu, Index first) override {
    host::factor_panel(lu, first, options_.threads);
  }
  void solve_triangle(const MatmulInput& square, bool upper, const MatmulOutput& x) override {
    host::solve_triangle(square, upper, x, options_.threads);
  }
  void sweep(const Lu& lu, void* x) override { host::sweep(lu, x); }

 private:
  ProductOptions options_;
  /// Moves the arrays that are in device memory.
  std::unique_ptr<Backend> gpu_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const ProductOptions& options) {
  return std::make_unique<CpuBackend>(options);
}

}  // namespace corbel::products
