// What only the emulator can show: waits, allocations, and a GPU that is missing or full.
#include "emulator/control.hpp"
#include "solver/device_array.hpp"
#include "solver/fixture.hpp"

namespace corbel::test {
namespace {

TEST(Emulated, TheInnerLoopWaitsTwiceAndAllocatesNothing) {
  const auto a = laplacian(12, 12, 1);
  const DeviceArray values(a.values);
  const DeviceArray b(consistent_vector(a));
  const DeviceArray x(consistent_vector(a));
  SparseSolver solver(a, tested());
  solver.solve(b.view(a.rows), x.view(a.rows));

  const emulator::Counts before = emulator::counts();
  solver.refactor(values.span());
  solver.solve(b.view(a.rows), x.view(a.rows));
  EXPECT_EQ(emulator::counts().waits - before.waits, 2);
  EXPECT_EQ(emulator::counts().allocations, before.allocations);
}

TEST(Emulated, WithNoGpuOnlyTheFactorizationFails) {
  const emulator::ScopedSettings no_gpu({.devices = 0});
  const auto a = laplacian(8, 8, 1);
  SparseSolver<double> solver(tested());
  solver.analyse(a);
  EXPECT_GT(solver.report().predicted_bytes, 0);
  EXPECT_TRUE(fails(Status::device_failure, {"requested"}, [&] { solver.factor(a.values); }));
}

TEST(Emulated, AGpuThatWasNotAskedForAndIsFullGivesWayToTheCpu) {
  const auto a =
      random_matrix<double>(dense_pattern(700), Symmetry::general, Diagonal::positive, 1);
  const Options options{.threads = 1};
  SparseSolver<double> solver(options);
  solver.analyse(a);
  ASSERT_EQ(solver.report().device, Device::gpu);
  // The first allocation takes the values, and a later one the factors.
  for (const int failing : {0, 1, 2}) {
    solver.analyse(a);
    const emulator::ScopedSettings full({.failing_allocation = failing});
    solver.factor(a.values);
    EXPECT_EQ(solver.report().device, Device::cpu);
    expect_solves(solver, a);
    solver.refactor(a.values);
    expect_solves(solver, a);
  }
}

TEST(Emulated, AGpuThatOthersFillAfterTheAnalysisTurnsToHybridMemory) {
  const auto a = model_problem<double>("poisson3d-10");
  const std::int64_t held = emulator::counts().live_bytes;
  SparseSolver<double> solver(tested());
  solver.analyse(a);
  const emulator::ScopedSettings crowded(
      {.memory_bytes = held + solver.report().predicted_bytes * 3 / 4});
  solver.factor(a.values);
  expect_solves(solver, a);
  EXPECT_EQ(solver.report().device, Device::gpu);
  EXPECT_GT(solver.report().host_factor_bytes, 0);
}

TEST(Emulated, HybridMemoryLeavesRoomForTilesThatExceedSharedMemory) {
  const emulator::ScopedSettings turing({.multiprocessors = 1, .shared_bytes_limit = 64 << 10});
  const auto a = model_problem<double>("poisson3d-12");
  SparseSolver<double> trial(tested());
  trial.analyse(a);
  Options options = tested();
  options.memory_limit = trial.report().predicted_bytes * 3 / 4;
  SparseSolver solver(a, options);
  expect_solves(solver, a);
  EXPECT_GT(solver.report().host_factor_bytes, 0);
}

}  // namespace
}  // namespace corbel::test
