// Hybrid memory, as the caller of SparseSolver meets it.
#include <bit>

#include "solver/device_array.hpp"
#include "solver/specimens.hpp"

namespace corbel::test {
namespace {

SparseMatrix<double> mesh() {
  return model_problem<double>(platform().is_emulated ? "poisson3d-9" : "poisson3d-40");
}

/// With a limit that is `share` of the way from the smallest to the ordinary peak.
template <Scalar T>
Options limited(const SparseMatrix<T>& a, double share, Options options = tested()) {
  SparseSolver<T> solver(options);
  solver.analyse(a);
  const Offset least = solver.device_minimum();
  const auto span = static_cast<double>(solver.memory_estimate().device_peak - least);
  options.memory_limit = least + static_cast<Offset>(share * span);
  return options;
}

void expect_near(const std::vector<double>& found, const std::vector<double>& wanted) {
  ASSERT_EQ(found.size(), wanted.size());
  for (std::size_t k = 0; k < found.size(); ++k) {
    ASSERT_NEAR(found[k], wanted[k], 1e-11 * (1 + std::abs(wanted[k])));
  }
}

TEST(Hybrid, TurnsOnByItselfKeepsItsLimitAndSaysSo) {
  const auto a = mesh();
  for (const double share : {0.0, 0.4, 0.95}) {
    const Options options = limited(a, share);
    SparseSolver<double> solver(options);
    solver.analyse(a);
    const Report planned = solver.report();
    EXPECT_TRUE(mentions({planned.device_reason}, "hybrid memory"));
    EXPECT_GT(solver.memory_estimate().host_permanent, planned.host_factor_bytes);
    solver.factor(a.values);
    const std::vector<double> x = expect_solves(solver, a, consistent_vector(a));
    const Report& report = solver.report();
    EXPECT_EQ(report.device, Device::gpu);
    EXPECT_TRUE(mentions(report.steps, "hybrid memory"));
    EXPECT_LE(planned.predicted_bytes, options.memory_limit);
    const Offset without_page_tables = planned.predicted_bytes - planned.host_factor_bytes / 512;
    EXPECT_LE(report.peak_bytes, without_page_tables);
    EXPECT_GE(report.peak_bytes, without_page_tables - without_page_tables / 32);
    EXPECT_EQ(report.host_factor_bytes, planned.host_factor_bytes);
    EXPECT_TRUE(report.host_factor_bytes > 0 || share > 0.5);
    solver.refactor(a.values);
    EXPECT_EQ(solver.solve(consistent_vector(a)), x);
  }
}

TEST(Hybrid, BelowTheSmallestLimitTheErrorGivesIt) {
  const auto a = mesh();
  Options options = limited(a, 0);
  const std::string needed = std::to_string(options.memory_limit--) + " bytes";
  EXPECT_TRUE(fails(Status::out_of_memory, {needed, "memory limit", "mixed precision"},
                    [&] { SparseSolver(a, options); }));
  // The CPU cannot keep this limit either, so the advice is still about the GPU.
  options.device = Device::automatic;
  options.memory_limit /= 4;
  EXPECT_TRUE(
      fails(Status::out_of_memory, {"host memory", "bytes"}, [&] { SparseSolver(a, options); }));
}

TEST(Hybrid, EveryLimitFromTheSmallestOnSolvesTinySystems) {
  for (const Index order : {1, 2, 5}) {
    const auto a = laplacian(order, order, 1);
    const auto b = random_dense<double>(a.rows, 9, 5).values;
    Options options = limited(a, 0);
    for (int step = 0; step < 10; ++step, options.memory_limit += options.memory_limit / 2) {
      SparseSolver solver(a, options);
      std::vector<double> x(b.size());
      solver.solve({b.data(), a.rows, 9}, {x.data(), a.rows, 9});
      EXPECT_LE(backward_error(a, b, x), 1e-14);
      EXPECT_EQ(solver.report().device, Device::gpu);
      EXPECT_LE(solver.report().peak_bytes, options.memory_limit);
    }
  }
}

/// Those with delays, and any that turn out to need them, end on the CPU.
template <Scalar T>
void expect_solves_every_kind(Precision precision) {
  for (auto [name, a, options] : specimens<T>(platform().is_emulated ? 230 : 900)) {
    SCOPED_TRACE(name);
    options.precision = precision;
    options = limited(a, 0.1, options);
    SparseSolver<T> solver(options);
    solver.analyse(a);
    EXPECT_GT(solver.report().host_factor_bytes, 0);
    solver.factor(a.values);
    expect_solves(solver, a, consistent_vector(a, Operation::transpose), Operation::transpose);
    const Report& report = solver.report();
    if (report.device == Device::gpu) {
      EXPECT_LE(report.peak_bytes, options.memory_limit);
    } else {
      EXPECT_NE(report.kind, Kind::spd);
      EXPECT_TRUE(mentions(report.steps, "moved to the CPU"));
    }
  }
}

TEST(Hybrid, SolvesEveryKindInEveryTypeAndPrecision) {
  expect_solves_every_kind<float>(Precision::full);
  expect_solves_every_kind<std::complex<float>>(Precision::full);
  expect_solves_every_kind<double>(Precision::mixed);
  expect_solves_every_kind<Complex>(Precision::full);
}

TEST(Hybrid, SolvesManyTransposedSystemsInDeviceMemoryInMixedPrecision) {
  const auto a =
      random_matrix<Complex>(grid_pattern(8, 7, 7), Symmetry::general, Diagonal::positive, 1);
  Options options = tested();
  options.precision = Precision::mixed;
  SparseSolver<Complex> solver(limited(a, 0.2, options));
  solver.analyse(a);
  solver.factor(DeviceArray(a.values).span());
  const auto b = random_dense<Complex>(a.rows, 19, 2).values;
  const DeviceArray x(b);
  solver.solve(x.view(a.rows), x.view(a.rows), Operation::conjugate_transpose);
  EXPECT_LE(backward_error(a, b, x.to_host(), Operation::conjugate_transpose), 1e-14);
  EXPECT_EQ(solver.report().precision, Precision::mixed);
  EXPECT_GT(solver.report().host_factor_bytes, 0);
}

TEST(Hybrid, GivesTheSameFactorsPropertiesAndSchurComplement) {
  const auto a =
      random_matrix<double>(grid_pattern(9, 8, 7), Symmetry::symmetric, Diagonal::mixed_signs, 3);
  SparseSolver ordinary(a, tested());
  SparseSolver hybrid(a, limited(a, 0.1));
  EXPECT_EQ(hybrid.inertia(), ordinary.inertia());
  EXPECT_NEAR(hybrid.log_determinant().log_magnitude, ordinary.log_determinant().log_magnitude,
              1e-9);
  expect_near(hybrid.factorization().diagonal, ordinary.factorization().diagonal);
  expect_near(hybrid.factorization().l.values, ordinary.factorization().l.values);
  const std::vector<double> b = consistent_vector(a);
  const auto lower_solve = [&](SparseSolver<double>& solver) {
    std::vector<double> x(b.size());
    solver.solve_steps(SolveStep::permute, SolveStep::diagonal, {b.data(), a.rows},
                       {x.data(), a.rows});
    return x;
  };
  expect_near(lower_solve(hybrid), lower_solve(ordinary));
  EXPECT_GT(hybrid.report().host_factor_bytes, 0);

  Options options = tested();
  options.schur_rows = {3, 100, 250, 400};
  const auto schur = [&](const Options& with) {
    std::vector<double> s(16);
    SparseSolver(a, with).schur_complement({s.data(), 4, 4});
    return s;
  };
  expect_near(schur(limited(a, 0.1, options)), schur(options));
}

TEST(Hybrid, NoNanInTheSchurRowsStallsABackwardSweep) {
  const auto a = mesh();
  Options options = tested();
  options.schur_rows = {3, 100};
  SparseSolver solver(a, limited(a, 0.3, options));
  std::vector<double> x(a.rows, 1);
  x.back() = std::bit_cast<double>(~std::uint64_t{0});
  solver.solve_steps(SolveStep::backward, SolveStep::backward, {x.data(), a.rows},
                     {x.data(), a.rows});
  EXPECT_GT(std::ranges::count_if(x, [](double value) { return std::isnan(value); }), 1);
  EXPECT_TRUE(mentions(solver.report().steps, "hybrid memory"));
}

TEST(Hybrid, TakesOverWhenEscalationOutgrowsTheLimit) {
  const auto a = mesh();
  Options options = tested();
  options.precision = Precision::mixed;
  options = limited(a, 1.1, options);
  SparseSolver solver(a, options);
  EXPECT_FALSE(mentions(solver.report().steps, "hybrid memory"));
  EXPECT_EQ(solver.log_determinant().sign, 1);  // which needs double-precision factors
  EXPECT_TRUE(mentions(solver.report().steps, "hybrid memory"));
  EXPECT_LE(solver.report().peak_bytes, options.memory_limit);
  solver.refactor(a.values);
  expect_solves(solver, a);
  solver.factor(a.values);
  EXPECT_FALSE(mentions(solver.report().steps, "hybrid memory"));
  expect_solves(solver, a);
}

TEST(Hybrid, TakesOverWhenTheVectorsOfASolveOutgrowTheLimit) {
  const auto a = mesh();
  const Options options = limited(a, 1.1);
  SparseSolver solver(a, options);
  EXPECT_FALSE(mentions(solver.report().steps, "hybrid memory"));
  const auto b = random_dense<double>(a.rows, 33, 4).values;
  std::vector<double> x = b;
  solver.solve({x.data(), a.rows, 33}, {x.data(), a.rows, 33});
  EXPECT_LE(backward_error(a, b, x), 1e-14);
  EXPECT_TRUE(mentions(solver.report().steps, "hybrid memory"));
  EXPECT_LE(solver.report().peak_bytes, options.memory_limit);
}

TEST(Hybrid, TakesOverWhenTheVectorsOfAPartialSolveOutgrowTheLimit) {
  const auto a = mesh();
  Options options = tested();
  options.schur_rows = {3, 100};
  const auto condensed = [b = random_dense<double>(a.rows, 32, 6)](SparseSolver<double>& solver) {
    std::vector<double> g(2 * b.columns);
    solver.condense(b.view(), {g.data(), 2, b.columns});
    return g;
  };
  SparseSolver ordinary(a, options);
  SparseSolver solver(a, limited(a, 1.2, options));
  EXPECT_FALSE(mentions(solver.report().steps, "hybrid memory"));
  expect_near(condensed(solver), condensed(ordinary));
  EXPECT_TRUE(mentions(solver.report().steps, "hybrid memory"));
}

TEST(Hybrid, LeavesDoublePrecisionFactorsToTheCpuIfTheyNeedMoreThanTheLimit) {
  const auto a = mesh();
  Options options = tested();
  options.precision = Precision::mixed;
  SparseSolver solver(a, limited(a, 0, options));
  EXPECT_EQ(solver.log_determinant().sign, 1);
  EXPECT_TRUE(mentions(solver.report().steps, "moved to the CPU"));
  expect_solves(solver, a);
}

TEST(Hybrid, LeavesDelayedPivotingToTheCpu) {
  const auto a = mesh();
  Options options = tested(Kind::symmetric);
  options.delay_pivots = true;
  for (const double share : {0.2, 1.0}) {
    SparseSolver solver(a, limited(a, share, options));
    expect_solves(solver, a);
    EXPECT_EQ(solver.report().device, Device::cpu);
    EXPECT_EQ(solver.report().host_factor_bytes, 0);
    EXPECT_TRUE(mentions(solver.report().steps, "moved to the CPU"));
  }
}

TEST(Hybrid, FindsASingularMatrixUnderEveryLimit) {
  const auto a = laplacian(20, 18, 0);
  for (const double share : {0.0, 1.0, 1.05}) {
    SparseSolver solver(a, limited(a, share));
    expect_solves(solver, a);
    EXPECT_EQ(solver.report().rank_deficiency, 1);
  }
}

TEST(Hybrid, DoesAsynchronousWorkAtOnceAndRefusesACapture) {
  const auto a = mesh();
  Options options = limited(a, 0.4);
  ASSERT_EQ(cudaStreamCreateWithFlags(&options.stream, cudaStreamNonBlocking), cudaSuccess);
  {
    SparseSolver solver(a, options);
    const std::vector<double> b = consistent_vector(a);
    const DeviceArray values(a.values, options.stream);
    const DeviceArray x(b, options.stream);
    solver.refactor_async(values.span());
    solver.solve_async(x.view(a.rows), x.view(a.rows));
    EXPECT_EQ(solver.async_status().outcome, AsyncOutcome::ok);
    EXPECT_LE(backward_error(a, b, x.to_host()), 1e-14);

    cudaGraph_t graph = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(options.stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_TRUE(fails(Status::invalid_input, {"hybrid memory"},
                      [&] { solver.refactor_async(values.span()); }));
    EXPECT_EQ(cudaStreamEndCapture(options.stream, &graph), cudaSuccess);
    cudaGraphDestroy(graph);
  }
  cudaStreamDestroy(options.stream);
}

}  // namespace
}  // namespace corbel::test
