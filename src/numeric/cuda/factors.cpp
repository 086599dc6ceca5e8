#include "numeric/cuda/factors.hpp"

#include <corbel/error.hpp>

#include <bit>
#include <optional>

#include "numeric/cuda/delayed/factorization.hpp"
#include "numeric/cuda/delayed/postponed.hpp"
#include "numeric/cuda/description.hpp"
#include "numeric/cuda/factor/local.hpp"
#include "numeric/cuda/moves.hpp"
#include "numeric/cuda/solve/stored.hpp"

namespace corbel::cuda {
namespace {

/// The size that a `size_key` stands for; infinite for a NaN.
template <class R>
double size_of_key(unsigned key) {
  const double size = std::is_same_v<R, float> ? std::bit_cast<float>(key)
                                               : std::bit_cast<double>(std::uint64_t{key} << 32);
  return std::isnan(size) ? std::numeric_limits<double>::infinity() : size;
}

template <class T>
class DeviceFactors final : public EnqueuedFactors<T> {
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
    if (request.pivoting == Pivoting::local) {
      enqueue(entries, request);
    } else {
      const PivotRule<D> rule = begin(request);
      pivoting_ = Pivoting::delayed;
      if (!delayed_) delayed_.emplace(context_, *structure_);
      delayed_elimination_ =
          delayed_->factor(maps_, on_device(entries), rule, request.delay_past_border, store_);
      sweeps_.plan(delayed_elimination_);
      postponed_.find(delayed_elimination_, structure_->border);
    }
    Tally tally{};
    context_.download(&tally, store_.output().tally, sizeof(tally));
    return summarize<R>(tally, method_, pivoting_);
  }

  const Tally* enqueue(const T* entries, const FactorRequest& request) override {
    const PivotRule<D> rule = begin(request);
    if (pivoting_ != Pivoting::local) plan_local_sweeps();
    local_.factor(maps_, on_device(entries), rule, store_);
    return store_.output().tally;
  }

  [[nodiscard]] Postponed postponed() const override { return postponed_.lines(); }

  [[nodiscard]] std::vector<T> update_block() const override {
    std::vector<T> block(Offset{update_order()} * update_order());
    Buffer<T> on_card(context_);
    copy_update_block(on_card.reserve(block.size()));
    context_.download(block.data(), on_card.data(), block.size() * sizeof(T));
    return block;
  }

  void copy_update_block(T* block) const override { copy_update_columns(0, update_order(), block); }

  void copy_update_columns(Index first, Index count, T* columns) const override {
    if (count == 0) return;
    if (store_.workspace.data() == nullptr) throw InputError("the update block has been released");
    const DeviceScope scope(context_.device());
    const Offset place =
        pivoting_ == Pivoting::local ? local_.last_update_block() : delayed_->last_update_block();
    unpack_update_columns(context_, reinterpret_cast<const T*>(store_.workspace.data() + place),
                          update_order(), method_, first, count, columns);
  }

  void release_update_block() override { store_.workspace.clear(); }

  void forward(T* x, int count, Operation operation) override {
    sweep_stored(sweeps_, store_, method_, Direction::forward, on_device(x), count, operation);
  }
  void backward(T* x, int count, Operation operation) override {
    postponed_.prepare_backward(x, structure_->n - structure_->border, count, operation);
    sweep_stored(sweeps_, store_, method_, Direction::backward, on_device(x), count, operation);
  }

  void forward_alone(T* x, int count, Operation operation) override {
    const DeviceScope scope(context_.device());
    forward(x, count, operation);
    copy_pivot_rows(Sweeps::y_in(store_.workspace), on_device(x), count);
  }

  void backward_alone(T* x, int count, Operation operation) override {
    const DeviceScope scope(context_.device());
    sweeps_.prepare(store_.workspace, count);
    copy_pivot_rows(on_device(x), Sweeps::y_in(store_.workspace), count);
    context_.fill(x, unpublished_byte, pivot_bytes(count));
    backward(x, count, operation);
  }

  void describe(bool with_columns, const PivotVisitor& visit) const override {
    const DeviceScope scope(context_.device());
    const Elimination planned = pivoting_ == Pivoting::local ? local_elimination() : Elimination{};
    describe_factors<T>(context_, store_.output(),
                        pivoting_ == Pivoting::local ? planned : delayed_elimination_, method_,
                        with_columns, visit);
  }

  [[nodiscard]] Determinant determinant() const override {
    std::vector<T> pivots(structure_->n - structure_->border);
    context_.download(pivots.data(), store_.pivots.data(), pivots.size() * sizeof(T));
    for (const Index row : postponed_.lines().rows) pivots[row] = 1;
    return product_of<T>(pivots);
  }

 private:
  PivotRule<D> begin(const FactorRequest& request) {
    method_ = request.method;
    postponed_.clear();
    store_.pivots.reserve(structure_->n);
    return {request.method, static_cast<R>(request.negligible),
            static_cast<R>(request.perturbation), static_cast<R>(request.pivot_threshold)};
  }

  [[nodiscard]] Index update_order() const {
    return postponed_.lines().size() + structure_->border;
  }

  [[nodiscard]] std::size_t pivot_bytes(int count) const {
    return sizeof(T) * (structure_->n - structure_->border) * count;
  }

  void copy_pivot_rows(const D* from, D* to, int count) {
    const std::size_t bytes = pivot_bytes(count);
    context_.copy(to, bytes, from, bytes, bytes, 1);
  }

  [[nodiscard]] Elimination local_elimination() const {
    return planned_elimination(*structure_, local_.placement().panels, context_.threads());
  }

  void plan_local_sweeps() {
    sweeps_.plan(local_elimination());
    pivoting_ = Pivoting::local;
  }

  Context& context_;
  std::shared_ptr<const Structure> structure_;
  AssemblyMaps maps_;
  LocalFactorization<D> local_;
  std::optional<DelayedFactorization<D>> delayed_;
  Elimination delayed_elimination_;
  PostponedLines<T> postponed_{context_};
  FactorStore<D> store_{context_};
  Sweeps sweeps_;
  Method method_ = Method::cholesky;
  /// What `sweeps_` was planned for.
  Pivoting pivoting_ = Pivoting::local;
};

}  // namespace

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

template FactorSummary summarize<float>(const Tally&, Method, Pivoting);
template FactorSummary summarize<double>(const Tally&, Method, Pivoting);

template <class T>
std::unique_ptr<EnqueuedFactors<T>> make_factors(Context& context,
                                                 std::shared_ptr<const Structure> structure,
                                                 const ScheduleLimits& limits) {
  return std::make_unique<DeviceFactors<T>>(context, std::move(structure), limits);
}

#define CORBEL_INSTANTIATE(T)                                \
  template std::unique_ptr<EnqueuedFactors<T>> make_factors( \
      Context&, std::shared_ptr<const Structure>, const ScheduleLimits&);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
