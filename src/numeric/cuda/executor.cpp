#include "numeric/cuda/executor.hpp"

#include <corbel/error.hpp>

#include "numeric/cuda/inverse.hpp"
#include "numeric/cuda/moves.hpp"
#include "numeric/cuda/range.hpp"

namespace corbel::cuda {
namespace {

/// Room for a Scaling in device memory.
class DeviceScaling {
 public:
  explicit DeviceScaling(Context& context) : exponents_(context) {}

  /// Null until the first `reserve`.
  [[nodiscard]] Exponents view() const { return view_; }

  Exponents reserve(Index n, bool symmetric) {
    const Offset gap = symmetric ? 0 : n;
    forget();
    int* rows = exponents_.reserve(n + gap);
    return view_ = {rows, rows + gap};
  }

  void forget() { view_ = {}; }

 private:
  Buffer<int> exponents_;
  Exponents view_;
};

template <class T>
class CudaExecutor final : public Executor<T>, Queue<T> {
 public:
  CudaExecutor(std::shared_ptr<const Pattern> pattern, const ValueMap& map,
               const ExecutorSettings& settings)
      : context_(settings),
        scratch_(context_),
        a_(context_, std::move(pattern), map),
        starting_scaling_(context_),
        scaling_(context_) {}

  Storage allocate(std::size_t bytes) override {
    const Phase phase = begin("corbel: allocate");
    Storage storage(nullptr, [this, bytes](void* memory) { context_.release(memory, bytes); });
    if (bytes > 0) storage.reset(context_.allocate(bytes));
    return storage;
  }

  bool can_address(const void* pointer) const override {
    return kernels_can_address<T>(context_, pointer);
  }

  void copy(DenseView<const T> from, DenseView<T> to) override {
    if (from.data == to.data && from.stride == to.stride) return;
    const Phase phase = begin("corbel: copy");
    context_.copy(to.data, to.stride * sizeof(T), from.data, from.stride * sizeof(T),
                  from.rows * sizeof(T), from.columns);
  }

  void upload(void* to, const void* from, std::size_t bytes) override {
    const Phase phase = begin("corbel: upload");
    context_.upload(to, from, bytes);
  }

  void move_rows(const RowMove<T>& move, Strided<const T> from, Strided<T> to,
                 Offset columns) override {
    const Phase phase = begin("corbel: move rows");
    cuda::move_rows(context_, move, from, to, columns);
  }

  void set_stream(CUstream_st* stream) override { context_.set_stream(stream); }
  Queue<T>* queue() override { return this; }

  void finish() override {
    const Phase phase = begin("corbel: wait");
    context_.finish();
  }

  Offset peak_bytes() const override { return context_.peak_bytes(); }

  void load(const T* values, bool hermitian, std::span<const double> shift) override {
    const Phase phase = begin("corbel: load");
    a_.load(scratch_, values, hermitian, shift);
  }

  Array<T> values() override {
    const Phase phase = begin("corbel: download values");
    return download(a_.values(), a_.size());
  }

  void set_scaling(const Scaling& scaling) override {
    const Phase phase = begin("corbel: upload scaling");
    starting_scaling_.forget();
    if (scaling.rows.empty()) return;
    const Exponents to = starting_scaling_.reserve(a_.n(), scaling.rows == scaling.columns);
    context_.upload(to.rows, scaling.rows.data(), a_.n() * sizeof(int));
    if (!to.symmetric()) context_.upload(to.columns, scaling.columns.data(), a_.n() * sizeof(int));
  }

  Scaling scaling() override {
    const Phase phase = begin("corbel: download scaling");
    const Exponents from = scaling_.view();
    if (from.rows == nullptr) return {Array<int>(a_.n(), 0), Array<int>(a_.n(), 0)};
    const Array<int> rows = download(from.rows, a_.n());
    return {rows, from.symmetric() ? rows : download(from.columns, a_.n())};
  }

  void plan(std::shared_ptr<const Structure> structure, Precision precision) override {
    const Phase phase = begin("corbel: plan");
    inverse_.reset();
    if (precision == Precision::mixed) {
      inverse_ = std::make_unique<InverseIn<T, SingleOf<T>>>(context_, scratch_, structure);
    } else {
      inverse_ = std::make_unique<InverseIn<T, T>>(context_, scratch_, structure);
    }
  }

  FactorOutcome factor(const FactorRequest& request) override {
    if (a_.n() == 0) return {{.pivoting = request.pivoting}};
    const Phase phase = begin("corbel: factor");
    Inverse<T>& planned = inverse();
    return planned.factor(a_, scale(request.method), request);
  }

  Determinant determinant() override {
    if (a_.n() == 0) return {};
    const Phase phase = begin("corbel: determinant");
    return inverse().determinant();
  }

  Factors<T>* factors() override { return inverse().factors(); }

  void apply_inverse(Operation operation, DenseView<const T> b, DenseView<T> x, bool add) override {
    if (a_.n() == 0) return;
    const Phase phase = begin("corbel: apply inverse");
    inverse().apply(operation, scaling_of(operation), b, x, add);
  }

  std::vector<Residual> residual(Operation operation, DenseView<const T> b, DenseView<const T> x,
                                 DenseView<T> r) override {
    if (a_.n() == 0) return std::vector<Residual>(b.columns);
    const Phase phase = begin("corbel: residual");
    const Exponents scaling = scaling_of(operation);
    return find_residuals(context_, scratch_, a_.operand(operation), scaling.rows, scaling.columns,
                          b, x, r);
  }

  void multiply(Operation operation, const T* x, T* y) override {
    const Phase phase = begin("corbel: multiply");
    multiply_vector(context_, scratch_, a_.operand(operation), x, y);
  }

  std::vector<DoubleOf<T>> scaled_dots(Operation operation, DenseView<const T> basis,
                                       const T* w) override {
    const Phase phase = begin("corbel: dot products");
    return find_scaled_dots(context_, scratch_, basis, w, scaling_of(operation).rows);
  }

  void combine(DenseView<const T> basis, std::span<const DoubleOf<T>> coefficients, double beta,
               T* y) override {
    const Phase phase = begin("corbel: combine");
    combine_columns(context_, scratch_, basis, coefficients, beta, y);
  }

  void enqueue_load(const T* values, bool hermitian, std::span<const double> shift) override {
    const Phase phase = begin("corbel: enqueue load");
    a_.keep_shift(shift);
    a_.load(scratch_, values, hermitian, shift);
  }

  void enqueue_factor(const FactorRequest& request) override {
    const Phase phase = begin("corbel: enqueue factor");
    Inverse<T>& planned = inverse();
    record_.add_factorization(planned.enqueue_factor(a_, scale(request.method), request),
                              request.method);
  }

  void enqueue_check(Operation operation, DenseView<const T> b, DenseView<const T> x,
                     DenseView<T> r, CheckStep step) override {
    const Phase phase = begin("corbel: enqueue check");
    const Exponents scaling = scaling_of(operation);
    if (step.step == 0) a_.forget_transposed();
    const DeviceResiduals residuals = enqueue_residuals(context_, scratch_, a_.operand(operation),
                                                        scaling.rows, scaling.columns, b, x, r);
    constexpr Offset words = sizeof(T) / sizeof(unsigned);
    record_.add_check(
        residuals,
        {reinterpret_cast<unsigned*>(r.data), r.rows * words, r.columns, r.stride * words}, step);
  }

  Record take_record() override {
    const Phase phase = begin("corbel: fetch status");
    a_.forget_transposed();
    return record_.take();
  }

 private:
  /// A call runs on the executor's device, whichever is the calling thread's, under a name.
  struct Phase {
    DeviceScope device;
    Range range;
  };

  Phase begin(const char* name) const { return {DeviceScope(context_.device()), Range(name)}; }

  template <class Element>
  Array<Element> download(const Element* device, Offset count) {
    Array<Element> host(count);
    context_.download(host.data(), device, count * sizeof(Element));
    return host;
  }

  Exponents scale(Method method) {
    const bool symmetric = method != Method::lu;
    const Exponents scaling = scaling_.reserve(a_.n(), symmetric);
    if (method == Method::cholesky) {
      scale_diagonal(context_, a_.rows(), a_.values(), scaling);
    } else {
      equilibrate(context_, scratch_, a_.rows(), a_.values(), starting_scaling_.view(), scaling);
    }
    return scaling;
  }

  Inverse<T>& inverse() {
    if (!inverse_) throw InputError("the GPU has no plan for this matrix; analyse it again");
    return *inverse_;
  }

  Exponents scaling_of(Operation operation) const {
    const Exponents of_a = scaling_.view();
    if (of_a.rows == nullptr && a_.n() > 0) throw InputError("factor the matrix before solving");
    return operation == Operation::none ? of_a : Exponents{of_a.columns, of_a.rows};
  }

  Context context_;
  Scratch scratch_;
  DeviceMatrix<T> a_;
  DeviceScaling starting_scaling_;
  DeviceScaling scaling_;
  std::unique_ptr<Inverse<T>> inverse_;
  DeviceRecord record_{context_};
};

}  // namespace

template <class T>
std::unique_ptr<Executor<T>> make_executor(std::shared_ptr<const Pattern> pattern,
                                           std::shared_ptr<const ValueMap> map,
                                           const ExecutorSettings& settings) {
  const Range range("corbel: upload pattern");
  return std::make_unique<CudaExecutor<T>>(std::move(pattern), *map, settings);
}

#define CORBEL_INSTANTIATE(T)                          \
  template std::unique_ptr<Executor<T>> make_executor( \
      std::shared_ptr<const Pattern>, std::shared_ptr<const ValueMap>, const ExecutorSettings&);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
