// The distributed factors against dense references, with threads as ranks. The argument names the
// device: cpu, emulator or gpu.
#include "numeric/distributed/factors.hpp"

#include <corbel/error.hpp>

#include <cstdio>
#include <numeric>
#include <string_view>

#include "numeric/contract.hpp"
#include "numeric/cuda/executor.hpp"
#include "numeric/distributed/layouts.hpp"

namespace corbel::test {
namespace {

Device device = Device::cpu;
bool emulated = false;

struct Trial {
  Method method = Method::cholesky;
  Pivoting pivoting = Pivoting::delayed;
  double threshold = 0.1;
  int ranks = 4;
  int depth = 3;  ///< of the top fronts; 0 is the real mapping
  Index block = 3;
  std::uint64_t seed = 1;
  Ordering ordering = Ordering::automatic;
  int threads = 1;
  int vectors = 3;
  Offset device_limit = 0;
  /// Rank 1 tries with this much host memory first, and then without a limit.
  Offset host_limit = 0;
};

template <class T>
struct Outcome {
  FactorSummary summary;
  Determinant determinant;
  std::vector<DenseMatrix<T>> solutions;  ///< for each operation
  double backward_error = 0;              ///< the worst of them
  std::vector<distributed::MemoryUse> memory;
  std::vector<Offset> host_peaks;
  std::vector<std::string> errors;
};

/// What all ranks must see alike.
auto digest(const FactorSummary& s) {
  return std::tuple(s.failed_position, s.negative, s.null, s.delayed, s.smallest_pivot, s.growth);
}

/// Factors A twice, and solves consistent systems for every operation.
template <class T>
Outcome<T> run(const SparseMatrix<T>& a, const Trial& trial) {
  std::vector<Index> natural(a.rows);
  std::iota(natural.begin(), natural.end(), 0);
  AnalysisRequest analysis{.symmetric = trial.method != Method::lu, .ordering = trial.ordering};
  if (trial.ordering == Ordering::given) analysis.permutation = natural;
  const Structure structure = analyse_pattern(pattern_of(a), analysis).structure;
  const distribution::ShareMaker maker(
      structure, trial.depth == 0 ? distribution::distribute(structure, trial.ranks, device)
                                  : random_distribution(structure, trial.ranks, trial.depth,
                                                        trial.block, trial.seed));
  FactorRequest request = request_for<T>(trial.method, trial.pivoting);
  request.pivot_threshold = trial.threshold;

  Outcome<T> outcome;
  for (const Operation operation : all_operations)
    outcome.solutions.push_back(multiply(a, random_dense<T>(a.rows, trial.vectors, 7), operation));
  const std::vector<DenseMatrix<T>> b = outcome.solutions;
  outcome.memory.resize(trial.ranks);
  outcome.host_peaks.resize(trial.ranks);
  outcome.errors.resize(trial.ranks);
  std::vector<FactorSummary> summaries(trial.ranks);
  std::vector<Determinant> determinants(trial.ranks);
  const auto body = [&](const Communicator& communicator) {
    const int rank = communicator.rank();
    const auto share = std::make_shared<const distribution::Share>(maker.share(rank));
    std::vector<T> entries(share->sources.size());
    for (std::size_t k = 0; k < entries.size(); ++k) entries[k] = a.values[share->sources[k]];
    const auto make = [&](const std::shared_ptr<cpu::MemoryBudget>& budget) {
      return distributed::make_factors(communicator, share, cyclic::type_of<T>, device,
                                       {trial.threads, trial.device_limit}, budget);
    };
    if (trial.host_limit > 0) {
      try {
        make(std::make_shared<cpu::MemoryBudget>(rank == 1 ? trial.host_limit : 0))
            ->factor(entries.data(), request);
      } catch (const MemoryError& error) {
        outcome.errors[rank] = error.what();
      }
    }
    const auto budget = std::make_shared<cpu::MemoryBudget>(0);
    const auto factors = make(budget);
    summaries[rank] = factors->factor(entries.data(), request);
    if (summaries[rank].failed_position != none) return;
    if (!emulated) {
      EXPECT_EQ(digest(factors->factor(entries.data(), request)), digest(summaries[rank]));
    }
    outcome.host_peaks[rank] = budget->peak();
    determinants[rank] = factors->determinant();
    for (std::size_t k = 0; k < b.size(); ++k) {
      std::vector<T> x(share->positions.size() * trial.vectors);
      const auto place = [&](std::size_t i) {
        return structure.row_order[share->positions[i / trial.vectors]] +
               i % trial.vectors * a.rows;
      };
      for (std::size_t i = 0; i < x.size(); ++i) x[i] = b[k].values[place(i)];
      factors->solve(x.data(), trial.vectors, all_operations[k]);
      for (std::size_t i = 0; i < x.size(); ++i) outcome.solutions[k].values[place(i)] = x[i];
    }
    outcome.memory[rank] = factors->memory_use();
  };
  run_on_threads(trial.ranks, body, {.device = device});

  outcome.summary = summaries[0];
  outcome.determinant = determinants[0];
  for (int rank = 1; rank < trial.ranks; ++rank) {
    EXPECT_EQ(digest(summaries[rank]), digest(outcome.summary));
    if (!std::isfinite(outcome.summary.growth)) continue;
    EXPECT_EQ(determinants[rank].phase, outcome.determinant.phase);
    EXPECT_EQ(determinants[rank].log_magnitude, outcome.determinant.log_magnitude);
  }
  for (std::size_t k = 0; k < b.size(); ++k) {
    outcome.backward_error =
        std::max(outcome.backward_error,
                 backward_error(a, b[k].values, outcome.solutions[k].values, all_operations[k]));
  }
  return outcome;
}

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

Pattern small_grid() { return emulated ? grid_pattern(6, 4, 4) : grid_pattern(7, 6, 5); }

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

TEST(Fronts, FailAlikeWhereverOneRankRunsOutOfMemory) {
  if (device != Device::cpu) GTEST_SKIP() << "the limit is the host's";
  const auto a = random_matrix<double>(small_grid(), Symmetry::symmetric, Diagonal::zero, 1);
  Trial trial{.method = Method::ldlt, .ranks = 3};
  const Outcome<double> free = run(a, trial);
  for (const int tenths : {1, 4, 7, 9}) {
    trial.host_limit = free.host_peaks[1] * tenths / 10;
    const Outcome<double> outcome = run(a, trial);
    EXPECT_NE(outcome.errors[0].find("memory limit"), std::string::npos);
    EXPECT_EQ(outcome.errors, std::vector(3, outcome.errors[0]));
    EXPECT_EQ(outcome.solutions[0].values, free.solutions[0].values);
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

TEST(Fronts, StayWithinADeviceLimit) {
  if (device == Device::cpu) GTEST_SKIP() << "the limit is a GPU's";
  for (const Method method : {Method::cholesky, Method::ldlt, Method::lu}) {
    const Pattern pattern = emulated ? grid_pattern(8, 7, 6) : grid_pattern(30, 30, 30);
    const auto a = easy_matrix<double>(pattern, method, 1);
    Trial trial{.method = method,
                .pivoting = method == Method::ldlt ? Pivoting::delayed : Pivoting::local,
                .ranks = 2,
                .depth = 2,
                .block = emulated ? 8 : 64};
    const Outcome<double> free = run(a, trial);
    const Offset peak = std::max(free.memory[0].device_peak, free.memory[1].device_peak);
    EXPECT_EQ(free.memory[0].spilled + free.memory[1].spilled, 0);
    for (const double share : {1.5, 0.9, 0.5, 0.1}) {
      SCOPED_TRACE(share);
      trial.device_limit = static_cast<Offset>(share * static_cast<double>(peak));
      const Outcome<double> outcome = run(a, trial);
      EXPECT_LE(outcome.backward_error, without_growth * epsilon<double>);
      EXPECT_TRUE(share > 1 || outcome.memory[0].spilled + outcome.memory[1].spilled > 0);
      for (const auto& use : outcome.memory) EXPECT_LE(use.device_peak, trial.device_limit);
    }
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
