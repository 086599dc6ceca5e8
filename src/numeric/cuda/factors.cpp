#include "numeric/cuda/factors.hpp"

#include <corbel/error.hpp>

#include <bit>
#include <optional>

#include "numeric/cuda/delayed/factorization.hpp"
#include "numeric/cuda/factor/local.hpp"
#include "numeric/cuda/solve/sweeps.hpp"

namespace corbel::cuda {
namespace {

/// The size that a `size_key` stands for; infinite for a NaN.
template <class R>
double size_of_key(unsigned key) {
  const double size = std::is_same_v<R, float> ? std::bit_cast<float>(key)
                                               : std::bit_cast<double>(std::uint64_t{key} << 32);
  return std::isnan(size) ? std::numeric_limits<double>::infinity() : size;
}

template <class R>
FactorSummary summarize(const Tally& tally, Method method, Pivoting pivoting) {
  if (tally.abort != 0) {
    throw DeviceError(
        "the GPU factorization stalled: one task waited about a minute for another. If the card is "
        "healthy and not being debugged, this is a fault in Corbel; the CPU can take its place");
  }
  const auto largest = [&](int side) {
    return std::max<double>(size_of_key<R>(tally.largest_entry[side]), harmless_entry);
  };
  return {.pivoting = pivoting,
          .failed_position = static_cast<Index>(~tally.failed_position),
          .negative = tally.negative,
          .null = tally.null,
          .perturbed = tally.perturbed,
          .delayed = tally.delayed,
          .smallest_pivot = size_of_key<R>(~tally.smallest_pivot << 1 >> 1),
          .growth = largest(0) * largest(method == Method::lu ? 1 : 0)};
}

template <class T>
class DeviceFactors final : public Factors<T> {
  using D = OnDevice<T>;
  using R = Real<T>;

 public:
  DeviceFactors(Context& context, std::shared_ptr<const Structure> structure,
                const ScheduleLimits& limits)
      : context_(context),
        structure_(std::move(structure)),
        maps_(context, *structure_),
        local_(context, *structure_, limits),
        sweeps_(context, limits.sweep_crowd) {
    plan_local_sweeps();
  }

  FactorSummary factor(const T* entries, const FactorRequest& request) override {
    const PivotRule<D> rule{request.method, static_cast<R>(request.negligible),
                            static_cast<R>(request.perturbation),
                            static_cast<R>(request.pivot_threshold)};
    method_ = request.method;
    store_.pivots.reserve(structure_->n);
    if (request.pivoting == Pivoting::local) {
      if (pivoting_ != Pivoting::local) plan_local_sweeps();
      local_.factor(maps_, on_device(entries), rule, store_);
    } else {
      pivoting_ = Pivoting::delayed;
      if (!delayed_) delayed_.emplace(context_, *structure_);
      sweeps_.plan(delayed_->factor(maps_, on_device(entries), rule, store_));
    }
    Tally tally{};
    context_.download(&tally, store_.output().tally, sizeof(tally));
    return summarize<R>(tally, method_, pivoting_);
  }

  [[nodiscard]] std::vector<T> update_block() const override {
    const Index q = structure_->border;
    std::vector<T> block(Offset{q} * q);
    if (q == 0) return block;
    const Offset triangle = schedule::triangle_size(q);
    std::vector<T> packed((method_ == Method::lu ? 2 : 1) * triangle);
    const Offset place =
        pivoting_ == Pivoting::local ? local_.last_update_block() : delayed_->last_update_block();
    context_.download(packed.data(), store_.workspace.data() + place, packed.size() * sizeof(T));
    for (Index j = 0; j < q; ++j) {
      for (Index i = j; i < q; ++i) {
        const Offset k = schedule::triangle_column(q, j) + i;
        block[Offset{i} * q + j] = method_ == Method::lu ? packed[triangle + k]
                                   : is_hermitian()      ? conjugate(packed[k])
                                                         : packed[k];
        block[Offset{j} * q + i] = packed[k];
      }
    }
    return block;
  }

  void forward(T* x, int count, Operation operation) override {
    sweep(Direction::forward, x, count, operation);
  }
  void backward(T* x, int count, Operation operation) override {
    sweep(Direction::backward, x, count, operation);
  }

  [[nodiscard]] Determinant determinant() const override {
    std::vector<T> pivots(structure_->n - structure_->border);
    context_.download(pivots.data(), store_.pivots.data(), pivots.size() * sizeof(T));
    Determinant result;
    for (const std::complex<double> pivot : pivots) {
      result.phase *= pivot / std::abs(pivot);
      result.log_magnitude += std::log(std::abs(pivot));
    }
    result.phase /= std::abs(result.phase);
    return result;
  }

 private:
  [[nodiscard]] bool is_hermitian() const {
    return method_ == Method::cholesky || method_ == Method::ldlh;
  }

  void plan_local_sweeps() {
    sweeps_.plan(planned_elimination(*structure_, local_.placement().panels, context_.threads()));
    pivoting_ = Pivoting::local;
  }

  /// C = X₀ S X₁ᵀ, so a transposed solve only exchanges the sides.
  void sweep(Direction direction, T* x, int count, Operation operation) {
    const bool second = (direction == Direction::backward) == (operation == Operation::none);
    const int side = method_ == Method::lu && second ? 1 : 0;
    const FactorOutput<D> output = store_.output();
    const bool has_signs = method_ == Method::ldlt || method_ == Method::ldlh;
    sweeps_.run<D>(
        direction, side,
        {.factors = output.factors + side * output.side_size,
         .signs = has_signs ? output.signs : nullptr,
         .conjugate = (is_hermitian() && second) != (operation == Operation::conjugate_transpose),
         .count = count,
         .x = on_device(x),
         .abort = &output.tally->abort},
        store_.workspace);
  }

  Context& context_;
  std::shared_ptr<const Structure> structure_;
  AssemblyMaps maps_;
  LocalFactorization<D> local_;
  std::optional<DelayedFactorization<D>> delayed_;
  FactorStore<D> store_{context_};
  Sweeps sweeps_;
  Method method_ = Method::cholesky;
  /// What `sweeps_` was planned for.
  Pivoting pivoting_ = Pivoting::local;
};

}  // namespace

template <class T>
std::unique_ptr<Factors<T>> make_factors(Context& context,
                                         std::shared_ptr<const Structure> structure,
                                         const ScheduleLimits& limits) {
  return std::make_unique<DeviceFactors<T>>(context, std::move(structure), limits);
}

#define CORBEL_INSTANTIATE(T)                                                                   \
  template std::unique_ptr<Factors<T>> make_factors(Context&, std::shared_ptr<const Structure>, \
                                                    const ScheduleLimits&);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
