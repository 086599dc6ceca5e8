// The ways of the GPU's factorization and sweeps that only large or awkward matrices reach unaided.
#include <algorithm>

#include "numeric/cuda/backend.hpp"
#include "numeric/cuda/factor_run.hpp"
#include "numeric/factored.hpp"

namespace corbel::test {
namespace {

TEST(CudaFactors, TheGridReachesEveryKindOfTaskAndLaunch) {
  const GridProblem<double> problem(Method::lu, Pivoting::local);
  const schedule::Levels levels(problem.structure().parent);
  const auto placement = schedule::place_fronts(problem.structure(), levels, sizeof(double),
                                                lowest_limits.unshared_arena_bytes);
  const auto list = schedule::list_tasks(placement, levels, sizeof(double), lowest_limits.crowd);
  EXPECT_TRUE(placement.arena_is_reused);
  EXPECT_GE(levels.count(), 4);
  EXPECT_TRUE(std::ranges::any_of(list.launches, &schedule::Launch::small_rows));
  using enum schedule::TaskKind;
  for (const auto kind : {small_front, diagonal, below, update}) {
    EXPECT_GT(std::ranges::count(list.tasks, kind, &schedule::Task::kind), 0);
  }
}

TEST(CudaFactors, AReusedArenaAndSmallFrontLaunchesGiveTheSameBits) {
  for_each_affordable_method([]<class T>(T, Method method) {
    const GridProblem<T> problem(method, Pivoting::local);
    EXPECT_EQ(problem.solution(lowest_limits), problem.solution());
  });
}

template <class T>
std::unique_ptr<Factors<T>> make_swept_by_warps(std::shared_ptr<const Structure> structure) {
  return cuda::make_factors<T>(backend::context(), std::move(structure), {.sweep_crowd = 1});
}

TEST(CudaFactors, WarpsSweepLowFrontsForEveryOperationAndVectorCount) {
  for_each_affordable_method([]<class T>(T, Method method) {
    const Pattern pattern = grid_pattern(15, 14);
    for (const Pivoting pivoting : all_pivotings) {
      const bool hard = pivoting == Pivoting::delayed && method != Method::cholesky;
      const auto a = hard ? random_matrix<T>(pattern, symmetry_for(method), Diagonal::random, 3)
                          : easy_matrix<T>(pattern, method, 3);
      for (const Index border : {0, 15}) {
        Factored<T> factored(a, method, pivoting, border, Ordering::nested_dissection,
                             make_swept_by_warps<T>);
        for (const Operation operation : all_operations) {
          for (const int count : {1, 3, 16}) {
            if (border > 0 && count != 3) continue;
            expect_solves(factored, a, count, operation, hard ? with_growth : without_growth);
          }
        }
      }
    }
  });
}

TEST(CudaFactors, PoolsEnlargedByDelaysGiveTheSameBitsAsAmpleOnes) {
  for (const Method method : {Method::ldlt, Method::lu}) {
    const auto a = constraints_first(method);
    FactorRun<double> run(a, in_natural_order(pattern_of(a), method));
    EXPECT_GT(run.factor(method, Pivoting::delayed).delayed, a.rows / 4);
    const std::vector<double> x = run.solve(with_growth);
    run.factor(method, Pivoting::delayed);
    EXPECT_EQ(run.solve(with_growth), x);
  }
}

}  // namespace
}  // namespace corbel::test
