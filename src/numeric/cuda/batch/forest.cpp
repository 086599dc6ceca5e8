#include "numeric/cuda/batch/forest.hpp"

#include "numeric/cuda/factor/local.hpp"
#include "numeric/cuda/solve/stored.hpp"

namespace corbel::cuda::batch {
namespace {

/// All that depends on the structure alone.
template <class D>
struct Plan {
  Plan(Context& owner, const Structure& structure)
      : context(owner),
        n(structure.n),
        maps(context, structure),
        local(context, structure, ScheduleLimits{}),
        sweeps(context, schedule::default_sweep_crowd),
        panels(context) {
    sweeps.plan(planned_elimination(structure, local.placement().panels, context.threads()));
    panels.assign(local.placement().panels);
  }

  Context& context;
  Index n;
  AssemblyMaps maps;
  LocalFactorization<D> local;
  Sweeps sweeps;
  Buffer<schedule::Panel> panels;
};

template <class D>
class ForestOf final : public Forest {
 public:
  explicit ForestOf(std::shared_ptr<Plan<D>> plan)
      : plan_(std::move(plan)), store_(plan_->context) {
    store_.pivots.reserve(plan_->n);
  }

  InspectArguments factor(const void* entries, const FactorRequest& request) override {
    using R = Real<D>;
    const PivotRule<D> rule{request.method, static_cast<R>(request.negligible),
                            static_cast<R>(request.perturbation),
                            static_cast<R>(request.pivot_threshold)};
    method_ = request.method;
    plan_->local.factor(plan_->maps, static_cast<const D*>(entries), rule, store_);
    const FactorOutput<D> output = store_.output();
    return {{},
            output.tally,
            output.pivots,
            output.factors,
            output.side_size,
            plan_->panels.data(),
            rule.perturbation};
  }

  void solve(void* x, int count, Operation operation) override {
    for (const Direction direction : {Direction::forward, Direction::backward}) {
      sweep_stored(plan_->sweeps, store_, method_, direction, static_cast<D*>(x), count, operation);
    }
  }

  [[nodiscard]] std::unique_ptr<Forest> twin() const override {
    return std::make_unique<ForestOf>(plan_);
  }

 private:
  std::shared_ptr<Plan<D>> plan_;
  FactorStore<D> store_;
  Method method_ = Method::cholesky;
};

}  // namespace

std::unique_ptr<Forest> make_forest(Context& context, const Structure& structure, ScalarType type) {
  return visit_scalar(type, [&]<class T>(T) -> std::unique_ptr<Forest> {
    using D = OnDevice<T>;
    return std::make_unique<ForestOf<D>>(std::make_shared<Plan<D>>(context, structure));
  });
}

}  // namespace corbel::cuda::batch
