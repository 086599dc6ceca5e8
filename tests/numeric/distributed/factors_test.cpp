// The distributed factors against dense references, with threads as ranks. The argument names the
// device: cpu, emulator or gpu.
#include <cstdio>
#include <string_view>

#include "numeric/cuda/executor.hpp"
#include "numeric/distributed/trial.hpp"

namespace corbel::test {
namespace {

template <class T>
Outcome<T> expect_right(const SparseMatrix<T>& a, const Trial& trial, double allowance) {
  SCOPED_TRACE("seed " + std::to_string(trial.seed));
  Outcome<T> outcome = run(a, trial);
  EXPECT_EQ(outcome.summary.failed_position, none);
  EXPECT_EQ(outcome.summary.null, 0);
  EXPECT_LE(outcome.backward_error, allowance * epsilon<T>);
  const DenseMatrix<T> dense = to_dense(a);
  const auto determinant = dense_determinant(dense);
  const double tolerance = 100 * std::sqrt(epsilon<T>);
  EXPECT_NEAR(outcome.determinant.log_magnitude, determinant.log_magnitude, tolerance);
  EXPECT_LE(std::abs(outcome.determinant.phase - determinant.sign), tolerance);
  if (has_inertia<T>(trial.method)) {
    EXPECT_EQ(outcome.summary.negative, dense_inertia(dense).negative);
  }
  return outcome;
}

template <class Body>
void for_each_case(int rounds, Body body) {
  std::uint64_t seed = 0;
  for_each_method([&]<class T>(T scalar, Method method) {
    if (emulated && !is_sampled<T>(method)) return;
    for (int round = 0; round < (device == Device::cpu ? rounds : 1); ++round) {
      const int ranks = 1 + static_cast<int>(++seed % (device == Device::cpu ? 6 : 4));
      body(scalar, Trial{.method = method, .ranks = ranks, .seed = seed});
    }
  });
}

TEST(Fronts, SolveWithoutPivoting) {
  for_each_case(1, []<class T>(T, Trial trial) {
    trial.pivoting = Pivoting::local;
    trial.vectors = trial.seed % 4 == 0 && !emulated ? 35 : 1;
    const auto outcome =
        expect_right(easy_matrix<T>(small_grid(), trial.method, 3), trial, without_growth);
    EXPECT_GT(outcome.summary.smallest_pivot, 0.1);
    EXPECT_GT(outcome.summary.growth, 1);
    EXPECT_LT(outcome.summary.growth, 100);
  });
}

TEST(Fronts, DelayPivotsPastSubtreesAndUpTheTop) {
  for_each_case(3, []<class T>(T, Trial trial) {
    if (trial.method == Method::cholesky) return;
    trial.threshold = trial.seed % 2 == 0 ? 0.3 : 0.6;
    trial.depth = 1 + static_cast<int>(trial.seed % 4);
    const Diagonal diagonal = trial.seed % 3 == 0 ? Diagonal::random : Diagonal::zero;
    const auto a = random_matrix<T>(small_grid(), symmetry_for(trial.method), diagonal, trial.seed);
    EXPECT_GT(expect_right(a, trial, with_growth).summary.delayed, 0);
  });
}

/// The last row outweighs all others, so no pivot passes before the root.
TEST(Fronts, CarryEveryColumnToTheRoot) {
  constexpr Index n = 90;
  std::vector<std::pair<Index, Index>> places;
  for (Index i = 0; i + 1 < n; ++i) places.insert(places.end(), {{i, i + 1}, {i, n - 1}});
  for (const Method method : {Method::ldlt, Method::lu}) {
    auto a = easy_matrix<double>(symmetrized(pattern_from_entries(n, places)), method, 1);
    change_entries(a,
                   [&](Index i, Index j, double& x) { x = std::max(i, j) == n - 1 ? 1 : x / 100; });
    const Trial trial{.method = method, .depth = 9, .ordering = Ordering::given};
    EXPECT_GT(expect_right(a, trial, with_growth).summary.delayed, n / 2);
  }
}

TEST(Fronts, DropNullPivotsAtRoots) {
  for (const Method method : {Method::ldlt, Method::lu}) {
    // Rows and columns that are zero, all over the tree.
    auto a = easy_matrix<double>(small_grid(), method, 5);
    change_entries(a, [](Index i, Index j, double& x) { x *= i % 7 == 0 || j % 7 == 0 ? 0 : 1; });
    const auto outcome = run(a, {.method = method});
    EXPECT_EQ(outcome.summary.null, (a.rows + 6) / 7);
    EXPECT_LE(outcome.backward_error, without_growth * epsilon<double>);
    for (Index i = 0; i < a.rows; i += 7) EXPECT_EQ(outcome.solutions[0].values[i], 0);
  }
}

TEST(Fronts, BoundTheGrowthOfWilkinsonsMatrixByRookPivoting) {
  constexpr Index n = 70;
  auto a = easy_matrix<double>(dense_pattern(n), Method::lu, 1);
  change_entries(a, [](Index i, Index j, double& x) { x = i == j || j == n - 1 ? 1 : -(i > j); });
  Trial trial{.method = Method::lu, .ordering = Ordering::given};
  EXPECT_GT(run(a, trial).summary.growth, 1e15);
  trial.threshold = 0.5;
  EXPECT_LT(expect_right(a, trial, with_growth).summary.growth, 100);
}

TEST(Fronts, NameTheFirstPivotThatFailsCholesky) {
  const Pattern pattern = small_grid();
  const Structure structure = analyse_pattern(pattern, {}).structure;
  for (const Index position : {0, pattern.n / 2, pattern.n - 30, pattern.n - 1}) {
    auto a = easy_matrix<double>(pattern, Method::cholesky, 2);
    change_entries(a, [&](Index i, Index j, double& x) {
      if (i == j && (i == structure.row_order[position] || i == structure.row_order.back())) x = -1;
    });
    EXPECT_EQ(run(a, {}).summary.failed_position, position);
  }
}

TEST(Fronts, ReportNanAsInfiniteGrowth) {
  for (const Method method : {Method::ldlt, Method::lu}) {
    auto a = easy_matrix<double>(small_grid(), method, 2);
    change_entries(a, [](Index i, Index j, double& x) { x = i + j == 1 ? NAN : x; });
    EXPECT_EQ(run(a, {.method = method, .ranks = 2}).summary.growth, HUGE_VAL);
  }
}

TEST(Fronts, FollowTheRealMappingWithThreads) {
  if (emulated) GTEST_SKIP() << "too large for the emulator";
  for (const Method method : {Method::cholesky, Method::ldlt, Method::lu}) {
    const auto a = easy_matrix<double>(random_pattern(1500, 8, 1), method, 1);
    const auto outcome = run(a, {.method = method, .ranks = 2, .depth = 0, .threads = 2});
    EXPECT_LE(outcome.backward_error, without_growth * epsilon<double>);
  }
}

}  // namespace
}  // namespace corbel::test

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  testing::InitGoogleTest(&argc, argv);
  const std::string_view target = argc > 1 ? argv[1] : "cpu";
  corbel::test::emulated = target == "emulator";
  if (target != "cpu") {
    corbel::test::device = corbel::Device::gpu;
    if (const corbel::cuda::GpuSearch search = corbel::cuda::find_gpu(); !search.gpu) {
      std::printf("Skipped: %s.\n", search.reason.c_str());
      return skipped;
    }
  }
  return RUN_ALL_TESTS();
}
