// The dense solve: low precision first, double precision if that fails, and then an error.
#include <corbel/dense_solve.hpp>

#include <fmt/core.h>

#include "core/log.hpp"
#include "numeric/cuda/executor.hpp"
#include "products/refinement.hpp"
#include "solver/public_call.hpp"

namespace corbel {

using namespace products;

namespace {

constexpr double default_tolerance = 1e-14;
/// Rows from which a GPU repays the copy of A, and also its own start: estimates, from the 2/3 n³
/// flops of a CPU at some 500 GFLOP/s.
constexpr Offset rows_for_started_gpu = 2048;
constexpr Offset rows_for_cold_gpu = 8192;

Region region_of_dense(DenseView<const double> a) {
  return {a.data, sizeof(double), {a.rows, 1}, {a.columns, a.stride}};
}

void check_arguments(const Region& a, const Region& b, const Region& x, double tolerance) {
  if (!(tolerance > 0 && tolerance < 1)) {
    throw InputError(fmt::format("the tolerance is {}; it must be above 0 and below 1", tolerance));
  }
  check_input(a, "A");
  check_input(b, "B");
  check_output(x, "X");
  const Offset n = a.rows.count;
  if (a.columns.count != n || b.rows.count != n || x.rows.count != n ||
      x.columns.count != b.columns.count) {
    throw InputError(fmt::format(
        "A is {} x {}, B is {} x {} and X is {} x {}; they must be n x n, n x k and n x k", n,
        a.columns.count, b.rows.count, b.columns.count, x.rows.count, x.columns.count));
  }
  check_apart(x, "X", a, "A");
  if (x.data != b.data || (x.columns.count > 1 && x.columns.stride != b.columns.stride)) {
    check_apart(x, "X", b, "B");
  }
}

Device choose_device(const Region& a) {
  if (cuda::is_device_memory(a.data)) return Device::gpu;
  const Offset least = cuda::gpu_is_started() ? rows_for_started_gpu : rows_for_cold_gpu;
  return a.rows.count >= least && cuda::find_gpu().gpu ? Device::gpu : Device::cpu;
}

void note(DenseSolveReport& report, std::string step) {
  log_line(LogLevel::decision, "{}", step);
  report.steps.push_back(std::move(step));
}

void solve_on(Engine& engine, const Region& a, const Region& b, const Region& x, double tolerance,
              DenseSolveReport& report) {
  const Offset n = a.rows.count;
  const Offset k = b.columns.count;
  std::vector<double> given(n * k);
  std::vector<double> solution(n * k);
  copy_region(engine.backend(), region_of_dense({given.data(), n, k}), b);
  for (Offset e = 0; e < n * k; ++e) {
    if (!std::isfinite(given[e])) {
      throw InputError(fmt::format("B({}, {}) is {}; it must be finite", e % n, e / n, given[e]));
    }
  }
  DenseSystem system(engine, operand_of(engine.staging().input(a), Element::f64));
  const auto attempt = [&](Element type) {
    return system.solve(type, {given.data(), n, k}, {solution.data(), n, k}, tolerance);
  };
  Refined result;
  if (report.precision == Precision::mixed) {
    result = attempt(Element::f32);
    if (result.status != Status::ok) {
      note(report, fmt::format("factored again in double precision, since single-precision factors "
                               "gave no trustworthy answer in {} steps",
                               result.steps));
      report.precision = Precision::full;
    }
  }
  if (report.precision == Precision::full) result = attempt(Element::f64);
  if (result.status == Status::singular) {
    throw SingularError(
        "A is singular to working precision, or its factors or the solution overflow; regularize "
        "it, or solve a least-squares problem instead");
  }
  if (result.status != Status::ok) {
    throw AccuracyError(fmt::format(
        "refinement stopped at a backward error of {:.1e}, above the tolerance of {:.1e}; raise "
        "the tolerance, or use SparseSolver, which pivots more strictly",
        result.backward_error, tolerance));
  }
  report.backward_error = result.backward_error;
  report.refinement_steps = result.steps;
  copy_region(engine.backend(), x, region_of_dense({solution.data(), n, k}));
  engine.backend().finish();
}

DenseSolveReport solve(DenseView<const double> a, DenseView<const double> b, DenseView<double> x,
                       const DenseSolveOptions& options) {
  const ProductOptions settings = settled({options.device, options.threads, options.stream});
  const double tolerance = options.tolerance.value_or(default_tolerance);
  const Region matrix = region_of_dense(a);
  check_arguments(matrix, region_of_dense(b), region_of_dense(x), tolerance);
  if (options.precision != Precision::full && options.precision != Precision::mixed) {
    throw InputError(fmt::format("the precision is {}; it must be full or mixed",
                                 static_cast<int>(options.precision)));
  }
  DenseSolveReport report;
  const auto run = [&](Device device) {
    report.device = device;
    report.precision = options.precision;
    Engine engine(device, settings);
    if (b.rows == 0 || b.columns == 0) return;
    solve_on(engine, matrix, region_of_dense(b), region_of_dense(x), tolerance, report);
  };
  const bool automatic = options.device == Device::automatic;
  try {
    run(automatic ? choose_device(matrix) : options.device);
  } catch (const MemoryError& error) {
    if (!automatic || report.device != Device::gpu) throw;
    note(report, fmt::format("moved to the CPU, since {}", error.what()));
    run(Device::cpu);
  }
  return report;
}

}  // namespace

DenseSolveReport solve_dense(DenseView<const double> a, DenseView<const double> b,
                             DenseView<double> x, const DenseSolveOptions& options) {
  DenseSolveReport report;
  guarded([&] { report = solve(a, b, x, options); });
  return report;
}

}  // namespace corbel
