// Corbel through its public API, with default options but for the kind and the device.
#include <corbel/batch_solver.hpp>

#include <complex>
#include <numeric>

#include "gpu/card.hpp"
#include "gpu/contender.hpp"

namespace corbel::bench {
namespace {

Options options_for(const Operands& operands, Device device, bool check) {
  Options options{.kind = operands.kind, .device = device, .check = check};
  options.memory_limit = operands.memory_limit;
  options.schur_rows.resize(operands.schur_rows);
  std::iota(options.schur_rows.begin(), options.schur_rows.end(), operands.n - operands.schur_rows);
  return options;
}

template <Scalar T, class Solver = SparseSolver<T>>
class CorbelPhases : public Phases {
  static constexpr bool is_batch = std::is_same_v<Solver, BatchSolver<T>>;

 public:
  CorbelPhases(const Operands& operands, Device device, bool check)
      : operands_(operands),
        values_(static_cast<const T*>(operands.values), operands.entries * operands.members),
        solver_(options_for(operands, device, check)) {}

  void analyse() override {
    const SparsePattern pattern{.n = operands_.n,
                                .rows = {operands_.offsets, operands_.n + 1},
                                .columns = {operands_.indices, operands_.entries},
                                .triangle = operands_.triangle};
    const SparseView<T> a{pattern, values_.first(operands_.entries)};
    if constexpr (is_batch) {
      solver_.analyse(a, operands_.members);
    } else {
      solver_.analyse(a);
    }
  }
  void factor() override { solver_.factor(values_); }
  void refactor() override { solver_.refactor(values_); }
  void solve(int columns) override {
    columns *= operands_.members;
    solver_.solve(DenseView<const T>{static_cast<const T*>(operands_.b), operands_.n, columns},
                  DenseView<T>{static_cast<T*>(operands_.x), operands_.n, columns});
  }
  void fetch_schur() override {
    const int order = operands_.schur_rows;
    if constexpr (!is_batch)
      solver_.schur_complement({static_cast<T*>(operands_.schur), order, order});
  }

  void describe(Result& result) override {
    const Report& report = solver_.report();
    result.flops = report.factor_flops;
    result.factor_nonzeros = static_cast<double>(report.factor_nonzeros);
    result.stated_bytes = static_cast<double>(report.peak_bytes);
    result.predicted_bytes = static_cast<double>(report.predicted_bytes);
    result.host_bytes = static_cast<double>(report.host_factor_bytes);
    result.add_note(to_string(report.ordering));
    if (report.device != Device::gpu) result.add_note("on the CPU");
    result.add_count(report.refinement_steps, "refinements");
    result.add_count(report.krylov_steps, "Krylov steps");
    result.add_count(report.perturbed_pivots, "perturbed");
    result.add_count(report.delayed_pivots, "delayed");
    for (const std::string& step : report.steps) result.add_note(step);
  }

 private:
  Operands operands_;
  std::span<const T> values_;
  Solver solver_;
};

StartPhases start_on(Device device, bool check) {
  return [=](const Operands& operands) -> std::unique_ptr<Phases> {
    if (operands.members > 1) {
      return std::make_unique<CorbelPhases<double, BatchSolver<double>>>(operands, device, check);
    }
    if (!operands.is_complex)
      return std::make_unique<CorbelPhases<double>>(operands, device, check);
    return std::make_unique<CorbelPhases<std::complex<double>>>(operands, device, check);
  };
}

}  // namespace

Contender corbel_contender(bool time_automatic, bool check) {
  return {corbel_name, check ? "default options, every answer checked" : "no answer checked",
          start_on(has_gpu() ? Device::gpu : Device::cpu, check),
          time_automatic ? start_on(Device::automatic, check) : nullptr};
}

}  // namespace corbel::bench
