// What the CPU executor promises beyond the contract: threads, memory, and pivoting of any matrix.
#include "numeric/cpu/executor.hpp"

#include <corbel/error.hpp>

#include <omp.h>

#include "numeric/contract.hpp"
#include "support/random.hpp"

extern "C" [[gnu::weak]] int openblas_get_num_threads();

namespace corbel::test {
namespace {

template <class T>
struct Solver {
  const SparseMatrix<T>& a;
  FactorRequest request;
  std::shared_ptr<const Structure> structure;
  std::unique_ptr<Executor<T>> executor;

  Solver(const SparseMatrix<T>& matrix, Method method, const ExecutorSettings& settings,
         Device shape = Device::cpu)
      : a(matrix), request(request_for<T>(method, Pivoting::delayed)) {
    const auto pattern = std::make_shared<const Pattern>(pattern_of(a));
    structure = std::make_shared<const Structure>(
        analyse_pattern(*pattern, {.symmetric = method != Method::lu, .device = shape}).structure);
    executor = cpu::make_executor<T>(pattern, std::make_shared<const ValueMap>(), settings);
    executor->load(a.values.data(), false, {});
    executor->plan(structure, Precision::full);
  }

  FactorOutcome factor() { return executor->factor(request); }

  /// Solves a consistent system, and expects a backward error of at most `allowance` epsilons.
  std::vector<T> solve(int count, Operation operation, double allowance) {
    const auto b = multiply(a, random_dense<T>(a.rows, count, 1), operation);
    auto x = b;
    executor->apply_inverse(operation, b.view(), x.view(), false);
    EXPECT_LE(backward_error(a, b.values, x.values, operation), allowance * epsilon<T>);
    return x.values;
  }
};

template <class T>
void expect_same_bits(const SparseMatrix<T>& a, Method method) {
  const auto solve_with = [&](int threads) {
    Solver<T> solver(a, method, {threads});
    const double allowance = 10 * solver.factor().growth;
    return std::pair(solver.solve(1, Operation::none, allowance),
                     solver.solve(3, Operation::conjugate_transpose, allowance));
  };
  EXPECT_TRUE(solve_with(1) == solve_with(3));
}

TEST(CpuExecutor, GivesTheSameBitsOnAnyNumberOfThreads) {
  for_each_method([]<class T>(T, Method method) {
    const Diagonal diagonal = method == Method::cholesky ? Diagonal::positive : Diagonal::zero;
    const Index side = std::is_same_v<T, double> ? 20 : 12;
    expect_same_bits(
        random_matrix<T>(grid_pattern(side, side, side), symmetry_for(method), diagonal, 2),
        method);
  });
}

TEST(CpuExecutor, FactorsFrontsOfManyPanelsAndStrips) {
  for (const Method method : {Method::cholesky, Method::ldlt, Method::lu}) {
    expect_same_bits(easy_matrix<double>(random_pattern(2700, 30, 3), method, 4), method);
  }
}

/// A sparse matrix in which a few rows and columns repeat others, and some diagonals are weak.
template <class T>
SparseMatrix<T> torture_matrix(Method method, Index rank, Index repeats, Random& random) {
  const Pattern pattern = random_pattern(rank, 1 + random.below(6), random.bits());
  auto core = easy_matrix<T>(pattern, method, random.bits());
  const Index constraints = random.below(rank / 2 + 1);
  if (random.below(3) > 0) {
    core = random_saddle_point<T>(rank - constraints, constraints, symmetry_for(method),
                                  random.bits());
  }
  std::vector<std::vector<Index>> copies(rank);
  for (Index i = 0; i < rank + repeats; ++i) copies[i < rank ? i : random.below(rank)].push_back(i);
  std::vector<Triplet<T>> entries;
  change_entries(core, [&](Index i, Index j, T& value) {
    for (const Index row : copies[i]) {
      for (const Index column : copies[j]) entries.push_back({row, column, value});
    }
  });
  return from_triplets(rank + repeats, entries);
}

TEST(CpuExecutor, FindsRankAndInertiaWhateverMustBeDelayed) {
  Offset delayed = 0;
  for_each_method([&]<class T>(T, Method method) {
    if (method == Method::cholesky) return;
    for (int seed = 0; seed < 60; ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      Random random(seed);
      const Index rank = 1 + random.below(120);
      const Index repeats = random.below(2) * random.below(20);
      const auto a = torture_matrix<T>(method, rank, repeats, random);
      Solver<T> solver(a, method, {2}, seed % 2 == 0 ? Device::cpu : Device::gpu);
      solver.request.pivot_threshold = seed % 3 == 0 ? 0.5 : 0.1;
      solver.request.negligible = 1e3 * epsilon<T>;
      const FactorOutcome outcome = solver.factor();
      delayed += outcome.delayed;
      EXPECT_EQ(outcome.null, repeats);
      if (has_inertia<T>(method)) {
        EXPECT_EQ(outcome.negative, dense_inertia(to_dense(a)).negative);
      }
      solver.solve(1 + seed % 3, all_operations[seed % 3], 1e3);
    }
  });
  EXPECT_GT(delayed, 1000);
}

TEST(CpuExecutor, FinishesWhenEveryEntryIsNearlyNegligible) {
  for (const Method method : {Method::ldlt, Method::lu}) {
    for (int seed = 0; seed < 40; ++seed) {
      const auto a =
          random_matrix<double>(dense_pattern(12), symmetry_for(method), Diagonal::random, seed);
      Solver<double> solver(a, method, {1});
      solver.request.negligible = 0.5 + seed / 40.0;
      const FactorOutcome outcome = solver.factor();
      EXPECT_EQ(outcome.delayed, 0) << seed;
      EXPECT_LT(outcome.growth, 1e3) << seed;
    }
  }
}

TEST(CpuExecutor, DropsNullColumnsWithoutCarryingThemToTheRoot) {
  // In a band, the null rows are the neighbours of the null columns.
  constexpr Index n = 6000;
  std::vector<std::pair<Index, Index>> band;
  for (Index k = 0; k < 4 * (n - 4); ++k) band.emplace_back(k / 4, k / 4 + 1 + k % 4);
  auto a = easy_matrix<double>(symmetrized(pattern_from_entries(n, band)), Method::lu, 10);
  change_entries(a, [](Index i, Index j, double& value) {
    if (i % 6 == 2 || j % 6 == 3) value = 0;
  });
  Solver<double> solver(a, Method::lu, {1});
  EXPECT_EQ(solver.factor().null, n / 6);
  EXPECT_LT(solver.executor->peak_bytes(), 5 * cpu::predict_factor_bytes(*solver.structure, 8, 1));
  solver.solve(1, Operation::none, 1e3);
  solver.solve(1, Operation::transpose, 1e3);
}

TEST(CpuExecutor, PredictsItsMemory) {
  for (const Method method : {Method::cholesky, Method::lu}) {
    const auto a = easy_matrix<double>(grid_pattern(14, 14, 14), method, 5);
    Solver<double> solver(a, method, {3});
    const Offset entries = std::ssize(solver.structure->entries) * Offset{sizeof(double)};
    const Offset before = solver.executor->peak_bytes() + entries;
    solver.factor();
    EXPECT_EQ(solver.executor->peak_bytes() - before,
              cpu::predict_factor_bytes(*solver.structure, sizeof(double), 3));
  }
}

TEST(CpuExecutor, RecoversWhenDelaysExhaustTheMemory) {
  const auto a =
      random_matrix<double>(grid_pattern(12, 12, 12), Symmetry::general, Diagonal::zero, 6);
  constexpr Offset limit = 32 << 20;
  Solver<double> reference(a, Method::lu, {2});
  EXPECT_GT(reference.factor().delayed, 0);
  const Offset needed = reference.executor->peak_bytes();
  const auto x = reference.solve(1, Operation::none, 2e4);
  for (int tenths = 2; tenths < 10; ++tenths) {
    Solver<double> solver(a, Method::lu, {2, limit});
    Storage hog = solver.executor->allocate(limit - needed * tenths / 10);
    EXPECT_THROW(solver.factor(), MemoryError);
    EXPECT_THROW((void)solver.executor->determinant(), InputError);
    hog.reset();
    solver.factor();
    EXPECT_EQ(solver.solve(1, Operation::none, 2e4), x);
  }
}

TEST(CpuExecutor, LeavesThreadSettingsAsItFoundThem) {
  const auto blas_threads = [] {
    return openblas_get_num_threads == nullptr ? 0 : openblas_get_num_threads();
  };
  const auto a = easy_matrix<double>(random_pattern(900, 20, 7), Method::cholesky, 8);
  const int original = omp_get_max_threads();
  omp_set_num_threads(5);
  const int blas_before = blas_threads();
  Solver<double> solver(a, Method::cholesky, {2});
  solver.factor();
  solver.solve(4, Operation::none, 30);
  EXPECT_EQ(omp_get_max_threads(), 5);
  EXPECT_EQ(blas_threads(), blas_before);
  omp_set_num_threads(original);
}

TEST(CpuExecutor, WorksInsideTheCallersParallelRegion) {
  const auto a = easy_matrix<double>(grid_pattern(13, 13, 13), Method::ldlt, 9);
  std::vector<double> solutions[2];
#pragma omp parallel for num_threads(2)
  for (auto& x : solutions) {
    Solver<double> solver(a, Method::ldlt, {2});
    solver.factor();
    x = solver.solve(1, Operation::none, 30);
  }
  EXPECT_EQ(solutions[0], solutions[1]);
}

TEST(CpuExecutor, FactorsAnEmptyMatrix) {
  const SparseMatrix<double> a;
  Solver<double> solver(a, Method::lu, {2});
  EXPECT_EQ(solver.factor().null, 0);
  EXPECT_EQ(solver.executor->determinant().log_magnitude, 0);
  EXPECT_TRUE(solver.solve(1, Operation::none, 0).empty());
}

}  // namespace
}  // namespace corbel::test
