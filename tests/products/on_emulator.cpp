// The CPU and emulated GPUs as places, and what only the emulator can watch.
#include <corbel/dense_solve.hpp>

#include <gtest/gtest.h>
#include <emulator/control.hpp>
#include <emulator/turing_code.hpp>

#include "products/configurations.hpp"
#include "products/matmul_problem.hpp"

namespace corbel::test {

void for_each_place(const std::function<void(const Place&)>& body) {
  for (const int threads : {1, 3}) {
    SCOPED_TRACE("CPU threads: " + std::to_string(threads));
    body({.options = {.device = Device::cpu, .threads = threads}, .leads = threads == 1});
  }
  const emulator::Settings cards[] = {
      {.seed = 1, .resident_blocks = 8, .multiprocessors = 132},
      {.seed = 2, .resident_blocks = 2, .multiprocessors = 2},
      {.seed = 3, .resident_blocks = 5, .multiprocessors = 5},
      {.seed = 4, .resident_blocks = 1, .shared_bytes_limit = 64 << 10, .capability = 75}};
  for (const emulator::Settings& card : cards) {
    SCOPED_TRACE("emulated sm_" + std::to_string(card.capability) +
                 ", SMs: " + std::to_string(card.multiprocessors));
    const emulator::ScopedSettings scope(card);
    body({.options = {.device = Device::gpu}, .family = card.capability, .leads = &card == cards});
  }
}

namespace {

const Place gpu{.options = {.device = Device::gpu}};

TEST(EmulatedProducts, ARepeatedProductOnlyEnqueues) {
  const MatmulProblem problem({.m = 20, .n = 30, .k = 300, .input = Element::e4m3});
  const PlacedMatmul placed(gpu, problem);
  Multiplier multiplier;
  multiplier.matmul(placed.product);
  const emulator::Counts before = emulator::counts();
  EXPECT_NE(multiplier.matmul(placed.product).kernel, MatmulKernel::cpu);
  const emulator::Counts after = emulator::counts();
  EXPECT_GT(after.launches, before.launches);
  EXPECT_EQ(after.allocations, before.allocations);
  EXPECT_EQ(after.transfers, before.transfers);
  EXPECT_EQ(after.waits, before.waits);
}

TEST(EmulatedProducts, AClusterGivesWayToTheCapAndToTheShare) {
  const MatmulProblem problem({.m = 130, .n = 8, .k = 8});
  const auto cluster_that_runs = [&](int multiprocessors, int cap) {
    const emulator::ScopedSettings scope({.multiprocessors = multiprocessors});
    PlacedMatmul placed(gpu, problem);
    placed.product.configuration = {MatmulKernel::hopper, 128, 64, 1, 4};
    Multiplier multiplier({.largest_cluster = cap});
    for (const auto& listed : multiplier.candidates(placed.product)) {
      EXPECT_LE(listed.cluster, cap == 0 ? 8 : cap);
    }
    const int cluster = multiplier.matmul(placed.product).cluster;
    problem.expect_result(placed.d.read());
    return cluster;
  };
  EXPECT_EQ(cluster_that_runs(4, 0), 4);
  EXPECT_EQ(cluster_that_runs(4, 3), 2);
  EXPECT_EQ(cluster_that_runs(3, 0), 2);
  EXPECT_EQ(cluster_that_runs(1, 0), 1);
}

TEST(EmulatedProducts, HopperChoosesWideTilesForLargeProductsAndSplitsForDeepOnes) {
  const auto choice = [](Offset m, Offset n, Offset k, Element type) {
    const products::Gemm gemm{.left = {nullptr, type, m, k},
                              .right = {nullptr, type, n, k},
                              .d = {nullptr, Element::bf16, m, n}};
    return products::choose_configuration({.capability = 90, .shared_bytes = 227 << 10}, gemm, 0);
  };
  for (const Element type : {Element::f16, Element::bf16, Element::e5m2}) {
    EXPECT_EQ(choice(1, 1, 1, type).kernel, MatmulKernel::hopper);
    EXPECT_GE(choice(9000, 7000, 5000, type).tile_columns, 192);
    EXPECT_EQ(choice(9000, 7000, 5000, type).splits, 1);
    EXPECT_TRUE(products::adds_in_cluster(choice(40, 900, 6000, type)));
    EXPECT_GT(choice(40, 40, 100000, type).splits, 8);
  }
}

TEST(EmulatedProducts, TheHeuristicKeepsEveryBitOfTheSumsForAnF32Result) {
  const auto kernel = [](Element factors, Element result) {
    const products::Gemm gemm{.left = {nullptr, factors, 512, 512},
                              .right = {nullptr, factors, 512, 512},
                              .d = {nullptr, result, 512, 512}};
    return products::choose_configuration({.capability = 90, .shared_bytes = 227 << 10}, gemm, 0)
        .kernel;
  };
  for (const Element type : {Element::e4m3, Element::e5m2}) {
    EXPECT_EQ(kernel(type, Element::f32), MatmulKernel::portable);
    EXPECT_EQ(kernel(type, Element::f16), MatmulKernel::hopper);
  }
  EXPECT_EQ(kernel(Element::f16, Element::f32), MatmulKernel::hopper);
}

TEST(EmulatedProducts, OnlyHopperListsItsKernels) {
  const MatmulProblem problem({.m = 8, .n = 8, .k = 8});
  const emulator::ScopedSettings scope({.capability = 80});
  PlacedMatmul placed(gpu, problem);
  Multiplier multiplier;
  for (const auto& listed : multiplier.candidates(placed.product)) {
    EXPECT_EQ(listed.kernel, MatmulKernel::portable);
  }
  placed.product.configuration = {MatmulKernel::hopper, 128, 64};
  expect_error(Status::invalid_input, "candidates", [&] { multiplier.matmul(placed.product); });
}

TEST(EmulatedProducts, ALaterCardRunsEveryTypeOnTuringCode) {
  emulator::has_only_turing_code = true;
  for (const Element type : {Element::bf16, Element::f32}) {
    const MatmulProblem problem({.m = 9, .n = 7, .k = 5, .input = type, .tf32 = true});
    const PlacedMatmul placed(gpu, problem);
    EXPECT_NO_THROW(Multiplier().matmul(placed.product));
    problem.expect_result(placed.d.read());
  }
  emulator::has_only_turing_code = false;
}

TEST(EmulatedProducts, TheCpuTakesArraysInDeviceMemory) {
  const MatmulProblem problem({.m = 9, .n = 7, .k = 5, .batch = 2, .padding = 3, .beta = 1});
  const PlacedMatmul placed(gpu, problem);
  EXPECT_EQ(Multiplier({.device = Device::cpu}).matmul(placed.product).kernel, MatmulKernel::cpu);
  problem.expect_result(placed.d.read());
}

TEST(EmulatedProducts, AFullOrMissingCardIsAnErrorThatLeavesTheOutput) {
  const MatmulProblem problem({.m = 9, .n = 7, .k = 5, .input = Element::e5m2, .padding = 1});
  const PlacedMatmul placed({.options = {.device = Device::cpu}}, problem);
  const std::vector<char> before = placed.d.read();
  const std::int64_t live = emulator::counts().live_allocations;
  for (int failing = 0; failing < 5; ++failing) {
    const emulator::ScopedSettings scope({.failing_allocation = failing});
    expect_error(Status::out_of_memory, "GPU",
                 [&] { Multiplier(gpu.options).matmul(placed.product); });
  }
  const emulator::ScopedSettings scope({.driver_version = 0});
  expect_error(Status::device_failure, "driver",
               [&] { Multiplier(gpu.options).matmul(placed.product); });
  EXPECT_EQ(placed.d.read(), before);
  EXPECT_EQ(emulator::counts().live_allocations, live);
}

TEST(EmulatedProducts, ADenseSolveLeavesAFullCardForTheCpu) {
  const Placed a(gpu, std::vector<double>{2, 0, 0, 4});
  std::vector<double> x{2, 2};
  const emulator::ScopedSettings scope({.failing_allocation = 0});
  const DenseSolveReport report =
      solve_dense({a.data<double>(), 2, 2}, {x.data(), 2}, {x.data(), 2});
  EXPECT_EQ(report.device, Device::cpu);
  EXPECT_EQ(x, (std::vector<double>{1, 0.5}));
}

}  // namespace
}  // namespace corbel::test
