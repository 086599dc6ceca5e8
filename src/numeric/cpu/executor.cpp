#include "numeric/cpu/executor.hpp"

#include <corbel/error.hpp>

#include <cstring>

#include "numeric/cpu/equilibration.hpp"
#include "numeric/cpu/krylov.hpp"
#include "numeric/cpu/moves.hpp"
#include "numeric/cpu/residual.hpp"
#include "numeric/cpu/scaled_factors.hpp"

namespace corbel::cpu {
namespace {

Scaling no_scaling(Index n) { return {Array<int>(n, 0), Array<int>(n, 0)}; }

template <class T>
class CpuExecutor final : public Executor<T> {
 public:
  CpuExecutor(std::shared_ptr<const Pattern> pattern, std::shared_ptr<const ValueMap> map,
              const ExecutorSettings& settings, std::unique_ptr<FactorDevice<T>> device)
      : device_(std::move(device)),
        budget_(std::make_shared<MemoryBudget>(settings.memory_limit)),
        pattern_(std::move(pattern)),
        map_(std::move(map)),
        threads_(std::max(settings.threads, 1)),
        matrix_(*pattern_, *map_, threads_, *budget_),
        start_(no_scaling(pattern_->n)),
        scaling_(start_),
        maxima_(start_) {}

  Storage allocate(std::size_t bytes) override {
    Storage::deleter_type release = [budget = budget_.get(), bytes](void* memory) {
      budget->release(memory, bytes);
    };
    return {budget_->allocate(bytes), std::move(release)};
  }

  [[nodiscard]] bool can_address(const void* pointer) const override {
    return !device_ || !device_->holds(pointer);
  }

  void copy(DenseView<const T> from, DenseView<T> to) override {
    if (from.data == to.data && from.stride == to.stride) return;
    if (!can_address(from.data) || !can_address(to.data)) return device_->copy(from, to);
    for (Offset j = 0; j < from.columns; ++j) {
      std::copy_n(from.data + j * from.stride, from.rows, to.data + j * to.stride);
    }
  }

  void upload(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  void move_rows(const RowMove<T>& move, Strided<const T> from, Strided<T> to,
                 Offset columns) override {
    cpu::move_rows(move, from, to, columns, threads_);
  }

  void set_stream(CUstream_st* stream) override {
    if (device_) device_->set_stream(stream);
  }
  Queue<T>* queue() override { return nullptr; }
  void finish() override {}

  [[nodiscard]] Offset peak_bytes() const override {
    return device_ ? device_->peak_bytes() : budget_->peak();
  }

  [[nodiscard]] Offset host_factor_bytes() const override {
    return device_ ? device_->host_bytes() : 0;
  }

  void load(const T* values, bool hermitian, std::span<const double> shift) override {
    matrix_.load(values, hermitian, shift);
  }

  Array<T> values() override { return matrix_.copy_of_values(); }

  void set_scaling(const Scaling& scaling) override {
    const auto take = [](const Array<int>& from, Array<int>& to) {
      std::fill(std::copy(from.begin(), from.end(), to.begin()), to.end(), 0);
    };
    take(scaling.rows, start_.rows);
    take(scaling.columns, start_.columns);
  }

  Scaling scaling() override { return scaling_; }

  void plan(std::shared_ptr<const Structure> structure, Precision precision) override {
    factors_.reset();
    factors_ =
        make_scaled_factors<T>(std::move(structure), precision, threads_, budget_, device_.get());
  }

  FactorOutcome factor(const FactorRequest& request) override {
    FactorOutcome outcome;
    outcome.non_finite = matrix_.first_non_finite();
    if (outcome.non_finite != none) return outcome;
    if (request.method == Method::cholesky) {
      scale_diagonal(*pattern_, matrix_.values(), threads_, scaling_);
    } else {
      scaling_ = start_;
      equilibrate(*pattern_, matrix_.values(), request.method != Method::lu, threads_, scaling_,
                  maxima_);
    }
    return {planned().factor(*pattern_, matrix_.values(), scaling_, request), none};
  }

  Determinant determinant() override { return planned().determinant(); }
  Factors<T>* factors() override { return planned().factors(); }

  void apply_inverse(Operation operation, DenseView<const T> b, DenseView<T> x, bool add) override {
    planned().apply_inverse(operation, scaling_, b, x, add);
  }

  std::vector<Residual> residual(Operation operation, DenseView<const T> b, DenseView<const T> x,
                                 DenseView<T> r) override {
    const Rows<T> rows = matrix_.rows(operation);
    const Array<int>& columns = operation == Operation::none ? scaling_.columns : scaling_.rows;
    std::vector<Residual> residuals(b.columns);
    for (Offset j = 0; j < b.columns; ++j) {
      const T* column = x.data + j * x.stride;
      const VectorNorms norms = measure_norms(rows.n, columns.data(), column, threads_);
      residuals[j] =
          measure_residual(rows, row_scaling(operation), columns.data(), b.data + j * b.stride,
                           column, norms, r.data + j * r.stride, threads_);
    }
    return residuals;
  }

  void multiply(Operation operation, const T* x, T* y) override {
    multiply_rows(matrix_.rows(operation), x, y, threads_);
  }

  std::vector<DoubleOf<T>> scaled_dots(Operation operation, DenseView<const T> basis,
                                       const T* w) override {
    return cpu::scaled_dots(row_scaling(operation), basis, w, threads_);
  }

  void combine(DenseView<const T> basis, std::span<const DoubleOf<T>> coefficients, double beta,
               T* y) override {
    cpu::combine(basis, coefficients, beta, y, threads_);
  }

 private:
  [[nodiscard]] const int* row_scaling(Operation operation) const {
    return (operation == Operation::none ? scaling_.rows : scaling_.columns).data();
  }

  ScaledFactors<T>& planned() {
    if (!factors_) throw InputError("there is no plan for the factors; analyse the matrix first");
    return *factors_;
  }

  std::unique_ptr<FactorDevice<T>> device_;  ///< null if the CPU factors
  std::shared_ptr<MemoryBudget> budget_;
  std::shared_ptr<const Pattern> pattern_;
  std::shared_ptr<const ValueMap> map_;
  int threads_;
  Matrix<T> matrix_;
  Scaling start_;
  Scaling scaling_;
  Scaling maxima_;
  std::unique_ptr<ScaledFactors<T>> factors_;
};

}  // namespace

template <class T>
std::unique_ptr<Executor<T>> make_executor(std::shared_ptr<const Pattern> pattern,
                                           std::shared_ptr<const ValueMap> map,
                                           const ExecutorSettings& settings) {
  return std::make_unique<CpuExecutor<T>>(std::move(pattern), std::move(map), settings, nullptr);
}

template <class T>
std::unique_ptr<Executor<T>> make_executor(std::shared_ptr<const Pattern> pattern,
                                           std::shared_ptr<const ValueMap> map, int threads,
                                           std::unique_ptr<FactorDevice<T>> device) {
  return std::make_unique<CpuExecutor<T>>(std::move(pattern), std::move(map),
                                          ExecutorSettings{.threads = threads}, std::move(device));
}

#define INSTANTIATE(T)                                                                           \
  template std::unique_ptr<Executor<T>> make_executor(                                           \
      std::shared_ptr<const Pattern>, std::shared_ptr<const ValueMap>, const ExecutorSettings&); \
  template std::unique_ptr<Executor<T>> make_executor(std::shared_ptr<const Pattern>,            \
                                                      std::shared_ptr<const ValueMap>, int,      \
                                                      std::unique_ptr<FactorDevice<T>>);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
