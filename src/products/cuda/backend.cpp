// The GPU as a back end.
#include "products/backend.hpp"

#include "numeric/cuda/executor.hpp"
#include "numeric/cuda/rows.hpp"
#include "products/cuda/factors.hpp"

namespace corbel::products {
namespace {

using cuda::check;
using cuda::DeviceScope;

class Event {
 public:
  Event() { check(cudaEventCreateWithFlags(&event_, 0), "timing a product"); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { cudaEventDestroy(event_); }

  operator cudaEvent_t() const { return event_; }

 private:
  cudaEvent_t event_ = nullptr;
};

class GpuRows final : public SparseRows {
 public:
  GpuRows(cuda::Context& context, const Pattern& pattern)
      : context_(context), rows_(context, pattern), sums_(context), arrivals_(context) {
    const std::size_t counters = std::size_t{gpu::spmm_groups} * rows_.view().split_segments;
    context.fill(arrivals_.reserve(counters), 0, counters * sizeof(unsigned));
  }

  void multiply(const void* values, const VectorTask& task) override {
    const DeviceScope scope(context_.device());
    const Offset groups =
        std::min<Offset>(pieces(task.y.columns, gpu::spmm_width), gpu::spmm_groups);
    double* sums = sums_.reserve(groups * gpu::spmm_width * 2 * rows_.view().split_segments);
    check(gpu::launch_spmm(rows_.view(), values, task, {sums, arrivals_.data()}, context_.stream()),
          "multiplying by a sparse matrix");
  }

 private:
  cuda::Context& context_;
  cuda::DeviceRows rows_;
  cuda::Buffer<double> sums_;
  cuda::Buffer<unsigned> arrivals_;
};

class GpuBackend final : public Backend {
 public:
  explicit GpuBackend(const ProductOptions& options)
      : context_({.threads = options.threads, .stream = options.stream}),
        stream_(options.stream),
        card_{attribute(cudaDevAttrComputeCapabilityMajor) * 10 +
                  attribute(cudaDevAttrComputeCapabilityMinor),
              context_.shared_bytes_limit()} {
    check(gpu::limit_to_code(card_.capability), "starting");
  }

  [[nodiscard]] Card card() const override { return card_; }

  Storage allocate(std::size_t bytes) override {
    const DeviceScope scope(context_.device());
    return {context_.allocate(bytes),
            [this, bytes](void* block) { context_.release(block, bytes); }};
  }

  /// Kernels load a complex number whole, which needs more alignment than the host gives it.
  [[nodiscard]] bool can_address(const void* pointer, int element_bytes) const override {
    return reinterpret_cast<std::uintptr_t>(pointer) % element_bytes == 0 &&
           context_.can_address(pointer);
  }

  void copy(void* to, Offset to_pitch, const void* from, Offset from_pitch, Offset bytes,
            Offset runs) override {
    const DeviceScope scope(context_.device());
    context_.copy(to, to_pitch, from, from_pitch, bytes, runs);
  }

  void fill(void* memory, int byte, Offset bytes) override {
    const DeviceScope scope(context_.device());
    context_.fill(memory, byte, bytes);
  }

  void finish() override {
    const DeviceScope scope(context_.device());
    context_.finish();
  }

  double seconds(const std::function<void()>& work) override {
    const DeviceScope scope(context_.device());
    const Event start;
    const Event stop;
    check(cudaEventRecord(start, stream_), "timing a product");
    work();
    check(cudaEventRecord(stop, stream_), "timing a product");
    context_.finish();
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start, stop), "timing a product");
    return 1e-3 * milliseconds;
  }

  bool gemm(const Gemm& gemm, const MatmulConfiguration& configuration) override {
    const DeviceScope scope(context_.device());
    return gpu::enqueue_gemm(card_, gemm, configuration, gemm_rooms_, stream_);
  }
  void add_parts(const Gemm& gemm, const MatmulInput& sums, int parts) override {
    enqueue("finishing a product", gpu::launch_add_parts, gemm, sums, parts);
  }
  void weigh(const Weighing& weighing) override {
    enqueue("taking checksums", gpu::launch_weigh, weighing);
  }

  void gemv(const StridedView<const void>& a, const VectorTask& task) override {
    enqueue("multiplying by a dense matrix", gpu::launch_gemv, a, task,
            room_.reserve(gpu::gemv_workspace(a, task.type)));
  }
  std::unique_ptr<SparseRows> prepare(const Pattern& pattern) override {
    const DeviceScope scope(context_.device());
    return std::make_unique<GpuRows>(context_, pattern);
  }
  void gather(ScalarType type, const void* from, const Offset* sources, Offset count,
              void* to) override {
    enqueue("transposing a matrix", gpu::launch_gather, type, from, sources, count, to);
  }

  void rescale(const Rescaling& rescaling) override {
    const auto& [from, to, row_scales, column_scales] = rescaling;
    enqueue("scaling a matrix", gpu::launch_pack,
            gpu::Packing{.from = from,
                         .to = to,
                         .panel_stride = gpu::panel_rows * to.row_stride,
                         .row_scales = row_scales,
                         .column_scales = column_scales});
  }
  void factor_panel(const Lu& lu, Index first) override {
    enqueue("factoring a panel", gpu::launch_panel, lu, first,
            room_.reserve(gpu::panel_workspace(lu)));
  }
  void solve_triangle(const MatmulInput& square, bool upper, const MatmulOutput& x) override {
    enqueue("solving with a triangle", gpu::launch_triangle, square, upper, x);
  }
  void sweep(const Lu& lu, void* x) override {
    enqueue("solving with the factors", gpu::launch_sweeps, lu, x,
            room_.reserve(gpu::sweep_workspace(lu)));
  }

 private:
  [[nodiscard]] int attribute(cudaDeviceAttr name) const {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, name, context_.device()), "starting");
    return value;
  }

  template <class Launch, class... Arguments>
  void enqueue(const char* action, Launch launch, const Arguments&... arguments) {
    const DeviceScope scope(context_.device());
    check(launch(arguments..., stream_), action);
  }

  cuda::Context context_;
  cudaStream_t stream_;
  Card card_;
  gpu::GemmRooms gemm_rooms_{Workspace(*this), Workspace(*this), Workspace(*this)};
  /// Any function may overwrite it.
  Workspace room_{*this};
};

}  // namespace

std::unique_ptr<Backend> make_gpu_backend(const ProductOptions& options) {
  if (const cuda::GpuSearch search = cuda::find_gpu(); !search.gpu)
    throw DeviceError(search.reason);
  return std::make_unique<GpuBackend>(options);
}

}  // namespace corbel::products
