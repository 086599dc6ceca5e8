// Steering a solver: interruption, best effort, shared analyses, and the asynchronous status.
#include <stdexcept>
#include <thread>

#include "solver/fixture.hpp"

namespace corbel::test {
namespace {

TEST(Interruption, AtAnyQuestionLeavesTheSolverUsable) {
  const auto a = random_saddle_point<double>(30, 10, Symmetry::symmetric, 1);
  int countdown = 0;
  Options options = tested();
  options.interrupt = [&] { return countdown-- == 0; };
  int interruptions = 0;
  const auto twice = [&](const std::function<void()>& call) {
    try {
      call();
    } catch (const InterruptedError&) {
      ++interruptions;
      call();
    }
  };
  for (int k = 0; countdown <= 0; ++k) {
    countdown = k;
    SparseSolver<double> solver(options);
    twice([&] { solver.analyse(a); });
    twice([&] { solver.factor(a.values); });
    twice([&] { expect_solves(solver, a); });
  }
  EXPECT_GE(interruptions, 3);
}

TEST(Interruption, ReachesIntoOrderingAndFactorizationOnTheCallingThread) {
  const auto a = model_problem<double>("poisson3d-20");
  const std::thread::id caller = std::this_thread::get_id();
  // The first question of a call comes with the step's announcement, and the second from its work.
  int questions = 0;
  Options options{.device = Device::cpu, .ordering = Ordering::nested_dissection, .threads = 2};
  options.interrupt = [&] {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    if (++questions == 2) throw std::domain_error("the caller's own");
    return false;
  };
  SparseSolver<double> solver(options);
  EXPECT_THROW(solver.analyse(a), std::domain_error);
  solver.analyse(a);
  questions = 0;
  EXPECT_THROW(solver.factor(a.values), std::domain_error);
  solver.factor(a.values);
  expect_solves(solver, a);
}

Options with_best_effort(Kind kind = Kind::automatic) {
  Options options = tested(kind);
  options.best_effort = true;
  return options;
}

TEST(BestEffort, GoesOnWithoutCholeskyAndComesBackToIt) {
  const auto definite = laplacian(6, 6, 1);
  const auto a = changed(definite, [](Index i, Index j, double& value) {
    if (i == 20 && j == 20) value = -1;
  });
  SparseSolver solver(a, with_best_effort(Kind::spd));
  EXPECT_EQ(solver.report().status, Status::not_positive_definite);
  EXPECT_EQ(solver.report().failed_row, 20);
  expect_solves(solver, a);

  solver.refactor(definite.values);
  EXPECT_EQ(solver.report().status, Status::ok);
  EXPECT_EQ(solver.report().kind, Kind::spd);
  EXPECT_EQ(solver.report().failed_row, -1);

  SparseSolver strict(definite, tested(Kind::spd));
  EXPECT_THROW(strict.refactor(a.values), NotPositiveDefiniteError);
  EXPECT_EQ(strict.elimination_order().rows.at(strict.report().failed_position), 20);
}

TEST(BestEffort, LeavesALeastSquaresSolutionOfAnInconsistentSystem) {
  const auto a = laplacian(5, 5, 0);
  SparseSolver solver(a, with_best_effort());
  const std::vector<double> consistent = consistent_vector(a);
  DenseMatrix<double> x{25, 1, consistent};
  for (double& entry : x.values) entry += 1e-3;
  solver.solve(x.view(), x.view());
  EXPECT_EQ(solver.report().status, Status::singular);
  EXPECT_TRUE(mentions({solver.report().status_message}, "not in its range"));
  EXPECT_LE(relative_difference(multiply(a, x).values, consistent), 1e-3);
}

TEST(BestEffort, LeavesASolutionThatMissesTheTolerance) {
  const auto a = random_general<double>(30, 1);
  SparseSolver solver(a, with_best_effort());
  EXPECT_TRUE(fails(Status::invalid_input, {"tolerance"}, [&] { solver.set_tolerance(0); }));
  solver.set_tolerance(1e-25);
  expect_solves(solver, a);
  EXPECT_EQ(solver.report().status, Status::accuracy_not_reached);
}

TEST(Analysis, IsSharedAndThenServesOtherValues) {
  const auto a = random_general<double>(40, 1);
  const auto other = changed(a, [](Index i, Index j, double& value) { value += (i * j) % 3; });
  SparseSolver<double> copy(tested());
  {
    SparseSolver<double> model(tested());
    EXPECT_TRUE(fails(Status::invalid_input, {"analyse"}, [&] { copy.analyse_like(model); }));
    model.analyse(a);
    copy.analyse_like(model);
    EXPECT_EQ(copy.elimination_order().rows, model.elimination_order().rows);
    EXPECT_EQ(copy.report().predicted_bytes, model.report().predicted_bytes);
    SparseSolver<double> unlike(tested(Kind::spd));
    EXPECT_TRUE(fails(Status::invalid_input, {"kind"}, [&] { unlike.analyse_like(model); }));
  }
  copy.factor(other.values);
  expect_solves(copy, other);
}

TEST(Analysis, EstimatesMemoryWithoutValues) {
  const auto a = laplacian(30, 30, 1);
  SparseSolver<double> solver(tested(Kind::spd));
  solver.analyse({view_of(a).pattern});
  const MemoryEstimate estimate = solver.memory_estimate();
  EXPECT_GT(solver.report().fronts, 1);
  EXPECT_GT(estimate.host_peak, estimate.host_permanent);
  solver.factor(a.values);
  expect_solves(solver, a);
  const bool on_gpu = platform().device == Device::gpu;
  EXPECT_EQ(estimate.device_peak > 0, on_gpu);
  const auto predicted = static_cast<double>(on_gpu ? estimate.device_peak : estimate.host_peak);
  EXPECT_NEAR(std::log2(predicted / static_cast<double>(solver.report().peak_bytes)), 0, 1);
}

/// Refactors and solves in place, and holds the solution to the tolerance if the status is `ok`.
AsyncStatus run_async(SparseSolver<double>& solver, const SparseMatrix<double>& a,
                      Offset columns = 1, Operation operation = Operation::none) {
  const DenseMatrix<double> b = random_dense<double>(a.rows, columns, 1);
  DenseMatrix<double> x = b;
  solver.refactor_async(a.values);
  solver.solve_async(x.view(), x.view(), operation);
  AsyncStatus status = solver.async_status();
  EXPECT_EQ(status.reason.empty(), status.outcome == AsyncOutcome::ok);
  if (status.outcome == AsyncOutcome::ok) {
    EXPECT_LE(backward_error(a, b.values, x.values, operation), 1e-14);
  }
  return status;
}

TEST(Async, SolvesAndCountsByEitherPivoting) {
  const auto a = random_general<double>(30, 1);
  const auto other = changed(a, [](Index i, Index /*j*/, double& value) { value *= 1 + i % 3; });
  for (const bool delays : {false, true}) {
    Options options = tested();
    options.delay_pivots = delays;
    SparseSolver solver(a, options);
    const AsyncStatus status = run_async(solver, other, 34, Operation::transpose);
    EXPECT_EQ(status.outcome, AsyncOutcome::ok) << status.reason;
    EXPECT_EQ(status.factorizations, 1);
    EXPECT_EQ(status.right_hand_sides, 34);
    EXPECT_GT(status.backward_error, 0);
    EXPECT_EQ(solver.async_status().right_hand_sides, 0);
  }
}

TEST(Async, RefinesUpToItsCap) {
  const auto a = laplacian(6, 6, 1, 1);
  Options options = tested();
  options.precision = Precision::mixed;
  options.async_refinement_steps = 0;
  SparseSolver capped(a, options);
  EXPECT_EQ(run_async(capped, a).outcome, AsyncOutcome::escalation_needed);
  options.async_refinement_steps = 5;
  SparseSolver solver(a, options);
  const AsyncStatus status = run_async(solver, a);
  EXPECT_EQ(status.outcome, AsyncOutcome::ok);
  EXPECT_TRUE(status.refinement_steps >= 1 && status.refinement_steps <= 3);
}

TEST(Async, LeavesEscalationToASynchronousCall) {
  SparseSolver solver(laplacian(6, 6, 1), tested());
  const auto indefinite = laplacian(6, 6, -0.7);
  EXPECT_EQ(run_async(solver, indefinite).reason, "Cholesky failed");
  std::vector<double> x = consistent_vector(indefinite);
  solver.solve_async({x.data(), 36}, {x.data(), 36});
  EXPECT_EQ(solver.async_status().outcome, AsyncOutcome::escalation_needed);

  const std::int64_t generation = solver.generation();
  expect_solves(solver, indefinite);
  EXPECT_NE(solver.generation(), generation);
  EXPECT_EQ(solver.inertia(), dense_inertia(to_dense(indefinite)));
  EXPECT_EQ(run_async(solver, indefinite).outcome, AsyncOutcome::ok);

  // Its backward error is tiny, but there is no solution.
  EXPECT_EQ(run_async(solver, laplacian(6, 6, 0, 1)).outcome, AsyncOutcome::escalation_needed);
}

TEST(Async, WithoutACheckStillNoticesHostValuesThatBreakTheSymmetry) {
  Options options = tested();
  options.check = false;
  auto a = laplacian(4, 4, 1);
  SparseSolver solver(a, options);
  a.values[1] *= 1.7;
  EXPECT_EQ(run_async(solver, a).outcome, AsyncOutcome::ok);
}

TEST(Async, ReportsBadInput) {
  const auto a = laplacian(4, 4, 1);
  SparseSolver<double> solver(tested());
  solver.analyse(a);
  EXPECT_TRUE(fails(Status::invalid_input, {"factor"}, [&] { solver.refactor_async(a.values); }));
  solver.factor(a.values);
  auto spoilt = a;
  spoilt.values[5] = std::nan("");
  EXPECT_EQ(run_async(solver, spoilt).outcome, AsyncOutcome::invalid_input);
  EXPECT_EQ(run_async(solver, a).outcome, AsyncOutcome::ok);
  solver.solve_async({spoilt.values.data(), 16}, {spoilt.values.data(), 16});
  EXPECT_EQ(solver.async_status().reason, "b holds NaN or Inf");
}

}  // namespace
}  // namespace corbel::test
