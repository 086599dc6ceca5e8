// Fails the k-th host or device allocation, for every k: a MemoryError, no leak, and a solver that
// still works.
#include <corbel/corbel.hpp>

#include <functional>
#include <optional>

#include <gtest/gtest.h>

#include "emulator/control.hpp"
#include "solver/failing_new.hpp"
#include "support/matrices.hpp"
#include "support/reference.hpp"

namespace corbel::test {
namespace {

/// Goes through every phase. A call that runs out of memory is made once more, and must then work.
class Scenario {
 public:
  Scenario(SparseMatrix<double> a, Options options)
      : a_(std::move(a)),
        options_(std::move(options)),
        b_(multiply(a_, random_dense<double>(a_.rows, 2, 1))),
        x_(b_) {}

  void run() {
    std::optional<SparseSolver<double>> solver;
    twice([&] { solver.emplace(copy_options()); });
    twice([&] { solver->analyse(a_); });
    twice([&] { solver->factor(a_.values); });
    twice([&] { solver->solve(b_.view(), x_.view()); });
    twice([&] { static_cast<void>(solver->log_determinant()); });
    twice([&] { solver->refactor(a_.values); });
    if (!options_.schur_rows.empty()) {
      twice([&] { static_cast<void>(solver->factorization()); });
      twice([&] {
        solver->solve_steps(SolveStep::forward, SolveStep::forward, b_.view(), x_.view());
      });
    }
    twice([&] { solver->solve(b_.view(), x_.view()); });
  }

  [[nodiscard]] double error() const { return backward_error(a_, b_.values, x_.values); }
  [[nodiscard]] int failures() const { return failures_; }

 private:
  /// This allocation is the caller's, and does not count.
  [[nodiscard]] Options copy_options() const {
    const std::int64_t paused = countdown.exchange(-1);
    Options copy = options_;
    countdown = paused;
    return copy;
  }

  template <class Call>
  void twice(Call&& call) {
    try {
      call();
    } catch (const MemoryError&) {
      ++failures_;
      call();
    }
  }

  SparseMatrix<double> a_;
  Options options_;
  DenseMatrix<double> b_;
  DenseMatrix<double> x_;
  int failures_ = 0;
};

std::vector<Scenario> scenarios(Device device) {
  const Options options{.device = device, .threads = 2};
  Options mixed = options;
  mixed.precision = Precision::mixed;
  Options bordered = options;
  bordered.schur_rows = {2};
  // Cholesky is plausible for this one, and then it turns out to be singular.
  const auto singular = from_triplets<double>(
      3, {{0, 0, 1}, {0, 1, -1}, {1, 0, -1}, {1, 1, 2}, {1, 2, -1}, {2, 1, -1}, {2, 2, 1}});
  return {{random_spd<double>(12, 1), options},
          {random_saddle_point<double>(8, 4, Symmetry::symmetric, 1), options},
          {random_general<double>(12, 1), mixed},
          {random_spd<double>(4, 1), bordered},
          {singular, options}};
}

TEST(FailedAllocation, OnTheHost) {
  for (Scenario& scenario : scenarios(Device::cpu)) {
    scenario.run();  // for whatever is allocated once in a process
    for (std::int64_t k = 0;; ++k) {
      const std::int64_t before = live_blocks;
      countdown = k;
      scenario.run();
      const bool has_failed = countdown.exchange(-1) < 0;
      ASSERT_EQ(live_blocks, before) << "allocation " << k;
      ASSERT_LE(scenario.error(), 1e-14) << "allocation " << k;
      if (!has_failed) break;
    }
    EXPECT_GT(scenario.failures(), 50);
  }
}

TEST(FailedAllocation, OnTheDevice) {
  for (Scenario& scenario : scenarios(Device::gpu)) {
    for (std::int64_t k = 0;; ++k) {
      const emulator::Counts before = emulator::counts();
      const emulator::ScopedSettings failing({.failing_allocation = k});
      scenario.run();
      ASSERT_EQ(emulator::counts().live_allocations, before.live_allocations) << "allocation " << k;
      ASSERT_LE(scenario.error(), 1e-14) << "allocation " << k;
      if (emulator::counts().allocations - before.allocations <= k) break;
    }
    EXPECT_GT(scenario.failures(), 3);
  }
}

}  // namespace
}  // namespace corbel::test
