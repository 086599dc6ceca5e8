// Which device Device::automatic takes, for cards that this machine need not have.
#include "solver/device_choice.hpp"

#include "solver/fixture.hpp"

namespace corbel::test {
namespace {

constexpr Offset gibibyte = Offset{1} << 30;

Device choice(const Workload& work, const cuda::Gpu& gpu, bool started) {
  return weigh_devices(work, gpu, started, Settings({.threads = 16}, 0x1p-52)).device;
}

TEST(DeviceChoice, WeighsStartUpRatesAndMemory) {
  const cuda::Gpu server{"server card", 80 * gibibyte, 60e12, 60e12, 3e12};
  const cuda::Gpu consumer{"consumer card", 8 * gibibyte, 0.2e12, 13e12, 0.3e12};
  const Workload tiny{5e3, 1e4, 1e5, 8, false, [] { return Offset{1} << 20; }};
  const Workload middling{8e5, 9e6, 5e9, 8, false, [] { return gibibyte / 4; }};
  Workload large{7e6, 7e8, 5e12, 8, false, [] { return 7 * gibibyte; }};

  EXPECT_EQ(choice(tiny, server, true), Device::cpu);
  EXPECT_EQ(choice(middling, server, false), Device::cpu);
  EXPECT_EQ(choice(middling, server, true), Device::gpu);
  EXPECT_EQ(choice(large, server, false), Device::gpu);
  EXPECT_EQ(choice(large, consumer, true), Device::cpu);
  large.single_precision = true;
  EXPECT_EQ(choice(large, consumer, true), Device::gpu);
  large.gpu_bytes = [] { return 9 * gibibyte; };
  EXPECT_EQ(choice(large, consumer, true), Device::cpu);
}

TEST(DeviceChoice, LeavesATallTreeToTheCpu) {
  const cuda::Gpu server{"server card", 80 * gibibyte, 60e12, 60e12, 3e12};
  Workload chain{1e5, 1e5, 5e5, 8, false, [] { return Offset{1} << 22; }, 3e4, 10};
  EXPECT_EQ(choice(chain, server, true), Device::gpu);
  chain.levels = 1000;
  EXPECT_EQ(choice(chain, server, true), Device::cpu);
}

TEST(DeviceChoice, TheSmallestProgramNeedsNoOptions) {
  const auto a = model_problem<double>("poisson3d-6");
  const std::vector<double> b(a.rows, 1);
  SparseSolver solver(a);
  const auto x = solver.solve(b);
  solver.refactor(a.values);
  EXPECT_LE(backward_error(a, b, x), 1e-14);
  EXPECT_EQ(solver.report().device, Device::cpu);
  EXPECT_FALSE(solver.report().device_reason.empty());
}

}  // namespace
}  // namespace corbel::test
