// The factorization's tasks in shuffled legal orders, on other cards, and when it must start again.
#include "emulator/control.hpp"
#include "numeric/cuda/factor_run.hpp"

namespace corbel::test {
namespace {

TEST(EmulatedFactors, ShuffledOrdersAndASingleResidentBlockGiveTheSameBits) {
  std::uint64_t seed = 1;
  for (const Pivoting pivoting : all_pivotings) {
    for (const Method method : {Method::ldlt, Method::lu}) {
      const GridProblem<double> problem(method, pivoting);
      const std::vector<double> expected = problem.solution();
      for (const int blocks : {1, 3, 16}) {
        SCOPED_TRACE(testing::Message() << "seed " << ++seed << ", " << blocks << " blocks");
        const emulator::ScopedSettings scope(
            {.seed = seed, .resident_blocks = blocks, .multiprocessors = 8});
        EXPECT_EQ(problem.solution(lowest_limits), expected);
      }
    }
  }
}

TEST(EmulatedFactors, EveryScalarFitsTheSharedMemoryOfTheOldestCard) {
  const emulator::ScopedSettings scope({.shared_bytes_limit = 64 << 10, .capability = 75});
  for_each_scalar([]<class T>(T) {
    for (const Pivoting pivoting : all_pivotings) {
      GridProblem<T>(Method::lu, pivoting).solution(lowest_limits);
    }
  });
}

TEST(EmulatedFactors, OverflowingPoolsCostAnotherAttemptOnlyOnce) {
  const auto a = constraints_first(Method::ldlt);
  FactorRun<double> run(a, in_natural_order(pattern_of(a), Method::ldlt));
  const auto factor_and_count = [&] {
    const emulator::Counts before = emulator::counts();
    run.factor(Method::ldlt, Pivoting::delayed);
    const emulator::Counts after = emulator::counts();
    return std::pair(after.launches - before.launches, after.allocations - before.allocations);
  };
  const auto first_launches = factor_and_count().first;
  run.solve(with_growth);
  const auto [launches, allocations] = factor_and_count();
  EXPECT_GE(first_launches, 2 * launches);
  EXPECT_EQ(allocations, 0);
}

}  // namespace
}  // namespace corbel::test
