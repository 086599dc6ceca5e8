// What only the emulator can count, or make fail.
#include "batch/members.hpp"
#include "emulator/control.hpp"
#include "solver/device_array.hpp"

namespace corbel::test {
namespace {

emulator::Counts cost_of_a_step(Index count) {
  const Members<double> members =
      alike<double>(count, 12, Symmetry::symmetric, Diagonal::mixed_signs);
  const DeviceArray<double> values(members.values());
  const DeviceArray<double> x(members.b());
  BatchSolver<double> solver = members.uniform();
  solver.factor(values.span());
  members.expect_solves(solver);
  const emulator::Counts before = emulator::counts();
  solver.refactor(values.span());
  solver.solve(x.view(12), x.view(12));
  const emulator::Counts after = emulator::counts();
  members.expect_solved(members.b(), x.to_host());
  return {.allocations = after.allocations - before.allocations,
          .launches = after.launches - before.launches,
          .transfers = after.transfers - before.transfers,
          .waits = after.waits - before.waits};
}

/// The larger batch has enough fronts for the kernels that take small ones in crowds.
TEST(BatchEmulated, AStepWaitsTwiceAndLaunchesLittleHoweverManyMembersItHas) {
  for (const Index count : {2, 1100}) {
    const emulator::Counts cost = cost_of_a_step(count);
    EXPECT_EQ(cost.allocations, 0);
    EXPECT_EQ(cost.waits, 2);
    EXPECT_LE(cost.launches, 10);
    EXPECT_LE(cost.transfers, 4);
  }
}

TEST(BatchEmulated, EachAllocationMayFailAndTheCallBeRepeated) {
  const Members<double> members{{laplacian(3, 2, 1), laplacian(3, 2, 2)}};
  const std::int64_t live = emulator::counts().live_allocations;
  bool has_failed = true;
  for (int failing = 0; has_failed; ++failing) {
    const emulator::ScopedSettings scope({.failing_allocation = failing});
    BatchSolver<double> solver = members.uniform();
    has_failed = false;
    const auto repeat_if_need_be = [&](const std::function<void()>& call) {
      try {
        call();
      } catch (const MemoryError&) {
        has_failed = true;
        call();
      }
    };
    repeat_if_need_be([&] { solver.factor(members.values()); });
    repeat_if_need_be([&] { members.expect_solves(solver); });
  }
  EXPECT_EQ(emulator::counts().live_allocations, live);
}

TEST(BatchEmulated, AFullGpuGivesWayToTheCpuUnlessItWasAskedFor) {
  const Members<double> members = variants(laplacian(12, 12, 1), 400);
  BatchSolver<double> solver = members.uniform({.threads = 1});
  ASSERT_EQ(solver.report().device, Device::gpu);
  const emulator::ScopedSettings scope({.failing_allocation = 5});
  solver.factor(members.values());
  members.expect_solves(solver);
  EXPECT_EQ(solver.report().device, Device::cpu);

  const emulator::ScopedSettings none({.devices = 0});
  EXPECT_THROW(members.uniform().factor(members.values()), DeviceError);
}

}  // namespace
}  // namespace corbel::test
