#include "numeric/distributed/executor/executor.hpp"

#include <cstring>

#include "numeric/cpu/krylov.hpp"
#include "numeric/cpu/moves.hpp"
#include "numeric/cpu/residual.hpp"
#include "numeric/distributed/executor/scaling.hpp"

namespace corbel::distributed {
namespace {

cpu::VectorNorms norms_over_ranks(const comm::Group& group, cpu::VectorNorms norms) {
  for (const cpu::VectorNorms& other : group.all_gather(norms)) {
    norms = {std::max(norms.plain, other.plain), std::max(norms.scaled, other.scaled)};
  }
  return norms;
}

Residual worst_over_ranks(const comm::Group& group, Residual worst) {
  for (const Residual& other : group.all_gather(worst)) cpu::keep_worst(worst, other);
  return worst;
}

template <class T>
class CrossExecutor final : public RankExecutor<T> {
 public:
  explicit CrossExecutor(RankSetup setup)
      : setup_(std::move(setup)),
        group_(setup_.communicator),
        cross_(*setup_.cross),
        threads_(setup_.settings.threads),
        matrix_(*cross_.pattern, identity_, threads_, *setup_.budget),
        start_{Array<int>(cross_.own, 0), Array<int>(cross_.own, 0)} {}

  Storage allocate(std::size_t bytes) override {
    Storage::deleter_type release = [budget = setup_.budget.get(), bytes](void* memory) {
      budget->release(memory, bytes);
    };
    return {setup_.budget->allocate(bytes), std::move(release)};
  }

  [[nodiscard]] bool can_address(const void* /*pointer*/) const override { return true; }

  void copy(DenseView<const T> from, DenseView<T> to) override {
    if (from.data == to.data && from.stride == to.stride) return;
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

  // The factors work on streams of their own, and have finished when they return.
  void set_stream(CUstream_st* /*stream*/) override {}
  Queue<T>* queue() override { return nullptr; }
  void finish() override {}

  [[nodiscard]] Offset peak_bytes() const override {
    if (setup_.device == Device::cpu) return setup_.budget->peak();
    return std::max(earlier_device_peak_, memory_use().device_peak);
  }
  [[nodiscard]] Offset host_factor_bytes() const override { return memory_use().spilled; }

  void load(const T* values, bool hermitian, std::span<const double> shift) override {
    matrix_.load(values, hermitian, shift);
  }
  Array<T> values() override { return matrix_.copy_of_values(); }

  void set_scaling(const Scaling& scaling) override { start_ = scaling; }
  Scaling scaling() override {
    const auto own = [&](const Array<int>& exponents) {
      const auto first = exponents.begin() + cross_.first_own;
      return Array<int>(first, first + cross_.own);
    };
    return {own(scaling_.rows), own(scaling_.columns)};
  }

  void assign(std::shared_ptr<const Assignment> assignment) override {
    assignment_ = std::move(assignment);
  }

  void plan(std::shared_ptr<const Structure> /*structure*/, Precision precision) override {
    earlier_device_peak_ = peak_bytes();
    factors_.reset();
    factors_ = make_scaled_factors<T>(setup_, assignment_, precision);
  }

  FactorOutcome factor(const FactorRequest& request) override {
    scaling_ = find_scaling(group_, cross_, matrix_.values(), request.method, start_, threads_);
    return {factors_->factor(matrix_.values(), scaling_, request), none};
  }

  Determinant determinant() override { return factors_->factors().determinant(); }
  /// No rank has them whole.
  Factors<T>* factors() override { return nullptr; }

  void apply_inverse(Operation operation, DenseView<const T> b, DenseView<T> x, bool add) override {
    factors_->apply_inverse(operation, scaling_, b, x, add);
  }

  std::vector<Residual> residual(Operation operation, DenseView<const T> b, DenseView<const T> x,
                                 DenseView<T> r) override {
    const int* columns = (operation == Operation::none ? scaling_.columns : scaling_.rows).data();
    std::vector<Residual> residuals;
    for (Offset j = 0; j < b.columns; ++j) {
      const T* own = x.data + j * x.stride;
      const cpu::VectorNorms norms = norms_over_ranks(
          group_, cpu::measure_norms(cross_.own, columns + cross_.first_own, own, threads_));
      const Residual here = cpu::measure_residual(own_rows(operation), row_scaling(operation),
                                                  columns, b.data + j * b.stride, with_halo(own),
                                                  norms, r.data + j * r.stride, threads_);
      residuals.push_back(worst_over_ranks(group_, here));
    }
    return residuals;
  }

  void multiply(Operation operation, const T* x, T* y) override {
    cpu::multiply_rows(own_rows(operation), with_halo(x), y, threads_);
  }

  std::vector<DoubleOf<T>> scaled_dots(Operation operation, DenseView<const T> basis,
                                       const T* w) override {
    std::vector<DoubleOf<T>> dots = cpu::scaled_dots(row_scaling(operation), basis, w, threads_);
    group_.sum(dots.data(), dots.size());
    return dots;
  }

  void combine(DenseView<const T> basis, std::span<const DoubleOf<T>> coefficients, double beta,
               T* y) override {
    cpu::combine(basis, coefficients, beta, y, threads_);
  }

 private:
  [[nodiscard]] MemoryUse memory_use() const {
    return factors_ ? factors_->factors().memory_use() : MemoryUse{};
  }

  [[nodiscard]] const int* row_scaling(Operation operation) const {
    return (operation == Operation::none ? scaling_.rows : scaling_.columns).data() +
           cross_.first_own;
  }

  cpu::Rows<T> own_rows(Operation operation) {
    cpu::Rows<T> rows = matrix_.rows(operation);
    rows.starts += cross_.first_own;
    rows.n = cross_.own;
    return rows;
  }

  const T* with_halo(const T* own) {
    cross_.owners.fetch(own, vector_.reserve(*setup_.budget, cross_.pattern->n));
    return vector_.data();
  }

  RankSetup setup_;
  comm::Group group_;
  const Cross& cross_;
  int threads_;
  ValueMap identity_;
  cpu::Matrix<T> matrix_;
  Scaling start_;    ///< of the own rows
  Scaling scaling_;  ///< of the cross
  cpu::Buffer<T> vector_;
  std::shared_ptr<const Assignment> assignment_;
  std::unique_ptr<ScaledFactors<T>> factors_;
  Offset earlier_device_peak_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<RankExecutor<T>> make_executor(const Communicator& communicator,
                                               std::shared_ptr<const Cross> cross, Device device,
                                               const ExecutorSettings& settings) {
  auto budget =
      std::make_shared<cpu::MemoryBudget>(device == Device::cpu ? settings.memory_limit : 0);
  return std::make_unique<CrossExecutor<T>>(
      RankSetup{communicator, std::move(cross), device, settings, std::move(budget)});
}

#define INSTANTIATE(T)                                     \
  template std::unique_ptr<RankExecutor<T>> make_executor( \
      const Communicator&, std::shared_ptr<const Cross>, Device, const ExecutorSettings&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::distributed
