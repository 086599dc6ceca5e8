#include "numeric/cuda/batch/forest.hpp"

#include "numeric/cuda/factor/local.hpp"
#include "numeric/cuda/solve/stored.hpp"

namespace corbel::cuda::batch {
namespace {

template <class D>
class ForestOf final : public Forest {
 public:
  ForestOf(Context& context, const Structure& structure)
      : maps_(context, structure),
        local_(context, structure, ScheduleLimits{}),
        store_(context),
        sweeps_(context, schedule::default_sweep_crowd),
        panels_(context) {
    sweeps_.plan(planned_elimination(structure, local_.placement().panels, context.threads()));
    panels_.assign(local_.placement().panels);
    store_.pivots.reserve(structure.n);
  }

  InspectArguments factor(const void* entries, const FactorRequest& request) override {
    using R = Real<D>;
    const PivotRule<D> rule{request.method, static_cast<R>(request.negligible),
                            static_cast<R>(request.perturbation),
                            static_cast<R>(request.pivot_threshold)};
    method_ = request.method;
    local_.factor(maps_, static_cast<const D*>(entries), rule, store_);
    const FactorOutput<D> output = store_.output();
    return {{},
            output.tally,
            output.pivots,
            output.factors,
            output.side_size,
            panels_.data(),
            rule.perturbation};
  }

  void solve(void* x, int count, Operation operation) override {
    for (const Direction direction : {Direction::forward, Direction::backward}) {
      sweep_stored(sweeps_, store_, method_, direction, static_cast<D*>(x), count, operation);
    }
  }

 private:
  AssemblyMaps maps_;
  LocalFactorization<D> local_;
  FactorStore<D> store_;
  Sweeps sweeps_;
  Buffer<schedule::Panel> panels_;
  Method method_ = Method::cholesky;
};

}  // namespace

std::unique_ptr<Forest> make_forest(Context& context, const Structure& structure, ScalarType type) {
  return visit_scalar(type, [&]<class T>(T) -> std::unique_ptr<Forest> {
    return std::make_unique<ForestOf<OnDevice<T>>>(context, structure);
  });
}

}  // namespace corbel::cuda::batch
