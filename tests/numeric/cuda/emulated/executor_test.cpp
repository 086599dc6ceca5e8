// What only the emulator can count or provoke in the executor: waits, allocations and their
// failure.
#include "numeric/cuda/executor.hpp"

#include <corbel/error.hpp>

#include <gtest/gtest.h>

#include "emulator/control.hpp"
#include "support/matrices.hpp"
#include "support/reference.hpp"
#include "symbolic/analysis.hpp"

namespace corbel::test {
namespace {

constexpr Index n = 70;
constexpr Index vectors = 3;

/// An unsymmetric system, taken through the executor step by step. Any step may be tried again.
class Steps {
 public:
  explicit Steps(Precision precision) : precision_(precision) {}

  void set_up() {
    if (!executor_) {
      executor_ = cuda::make_executor<double>(
          pattern_, std::make_shared<ValueMap>(ValueMap{pattern_->size(), {}, {}}), {});
    }
    if (!storage_) storage_ = executor_->allocate(sizeof(double) * 3 * n * vectors);
    executor_->copy(b_.view(), on_card(0));
    executor_->plan(structure_, precision_);
  }

  void factor() {
    executor_->load(a_.values.data(), false, {});
    executor_->factor({.method = Method::lu});
  }

  void solve() {
    executor_->apply_inverse(Operation::transpose, on_card(0), on_card(1), false);
    executor_->residual(Operation::transpose, on_card(0), on_card(1), on_card(2));
  }

  std::vector<double> run() {
    set_up();
    factor();
    solve();
    DenseMatrix<double> x = b_;
    executor_->copy(on_card(1), x.view());
    EXPECT_LT(backward_error(a_, b_.values, x.values, Operation::transpose), 1e-5);
    return x.values;
  }

 private:
  DenseView<double> on_card(int which) {
    return {static_cast<double*>(storage_.get()) + which * n * vectors, n, vectors};
  }

  Precision precision_;
  std::shared_ptr<Pattern> pattern_ = std::make_shared<Pattern>(random_pattern(n, 4, 1, false));
  std::shared_ptr<Structure> structure_ = std::make_shared<Structure>(
      analyse_pattern(*pattern_, {.symmetric = false, .device = Device::gpu}).structure);
  SparseMatrix<double> a_ =
      random_matrix<double>(*pattern_, Symmetry::general, Diagonal::positive, 2);
  DenseMatrix<double> b_ = random_dense<double>(n, vectors, 3);
  std::unique_ptr<Executor<double>> executor_;
  Storage storage_;
};

TEST(EmulatedExecutor, RepeatedWorkAllocatesNothingAndWaitsOnceAPhase) {
  for (const Precision precision : {Precision::full, Precision::mixed}) {
    Steps steps(precision);
    steps.run();
    const emulator::Counts before = emulator::counts();
    steps.factor();
    EXPECT_EQ(emulator::counts().waits, before.waits + 1);
    steps.solve();
    EXPECT_EQ(emulator::counts().waits, before.waits + 2);
    EXPECT_EQ(emulator::counts().allocations, before.allocations);
  }
}

TEST(EmulatedExecutor, AnyAllocationMayFailWithoutALeakOrLastingHarm) {
  const emulator::Counts before = emulator::counts();
  const std::vector<double> expected = Steps(Precision::full).run();
  const std::int64_t allocations = emulator::counts().allocations - before.allocations;
  ASSERT_GT(allocations, 0);
  for (std::int64_t k = 0; k < allocations; ++k) {
    SCOPED_TRACE(k);
    const emulator::ScopedSettings scope({.failing_allocation = k});
    Steps steps(Precision::full);
    EXPECT_THROW(steps.run(), MemoryError);
    EXPECT_EQ(steps.run(), expected);
  }
  EXPECT_EQ(emulator::counts().live_allocations, before.live_allocations);
}

TEST(EmulatedExecutor, TheBitsDependOnNeitherTimingNorTheCard) {
  const std::vector<double> expected = Steps(Precision::full).run();
  for (const int blocks : {1, 2, 9}) {
    const emulator::ScopedSettings scope(
        {.seed = static_cast<std::uint64_t>(blocks) + 1,
         .resident_blocks = blocks,
         .multiprocessors = blocks,
         .shared_bytes_limit = blocks == 2 ? 64 << 10 : 227 << 10});
    EXPECT_EQ(Steps(Precision::full).run(), expected);
  }
}

}  // namespace
}  // namespace corbel::test
