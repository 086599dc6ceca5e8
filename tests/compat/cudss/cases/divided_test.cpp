// MGMN mode through a layer of the user's own, and MG mode.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <thread>

#include "client.hpp"
#include "thread_layer.hpp"

namespace corbel::test {
namespace {

/// Rows from `first` to `last`, as cudssMatrixSetDistributionRow1d takes them.
struct Rows {
  [[nodiscard]] bool has(int row) const { return first <= row && row <= last; }
  [[nodiscard]] Reals of(const Reals& all) const {
    return first > last ? Reals{} : Reals(all.begin() + first, all.begin() + last + 1);
  }

  int first;
  int last;
};

constexpr Rows no_rows{1, 0};

/// One process's part of A x = b. A row that several have is split evenly among them.
struct Part {
  Part(const Csr& whole, cudssMatrixType_t type, int rank, const std::vector<Rows>& a_rows,
       const std::vector<Rows>& b_rows, Rows wanted)
      : x_rows(wanted), n(whole.n()) {
    const auto holders = [](const std::vector<Rows>& all, int row) {
      return static_cast<double>(std::ranges::count_if(all, [&](Rows r) { return r.has(row); }));
    };
    Csr own;
    for (int i = a_rows[rank].first; i <= a_rows[rank].last; ++i) {
      for (int p = whole.offsets[i]; p < whole.offsets[i + 1]; ++p) {
        own.indices.push_back(whole.indices[p]);
        own.values.push_back(whole.values[p] / holders(a_rows, i));
      }
      own.offsets.push_back(static_cast<int>(own.indices.size()));
    }
    Reals product = whole.times(counting(n));
    for (int i = 0; i < n; ++i) product[i] /= holders(b_rows, i);
    offsets = Array<int>(own.offsets);
    indices = Array<int>(own.indices);
    values = Array<double>(own.values);
    right_side = Array<double>(b_rows[rank].of(product));
    solution = Array<double>(wanted.of(Reals(n)));

    cudssMatrix_t matrix = nullptr;
    cudssMatrixCreateCsr(&matrix, n, n, whole.offsets.back(), offsets.data(), nullptr,
                         indices.data(), values.data(), CUDA_R_32I, CUDA_R_32I, CUDA_R_64F, type,
                         CUDSS_MVIEW_UPPER, CUDSS_BASE_ZERO);
    a = Matrix(matrix, cudssMatrixDestroy);
    b = dense_matrix(n, 1, right_side.data());
    x = dense_matrix(n, 1, solution.data());
    cudssMatrixSetDistributionRow1d(a, a_rows[rank].first, a_rows[rank].last);
    cudssMatrixSetDistributionRow1d(b, b_rows[rank].first, b_rows[rank].last);
    cudssMatrixSetDistributionRow1d(x, wanted.first, wanted.last);
  }

  [[nodiscard]] testing::AssertionResult is_solved() const {
    return are_near(solution.read(), x_rows.of(counting(n)));
  }

  Rows x_rows;
  int n;
  Array<int> offsets, indices;
  Array<double> values, right_side, solution;
  Matrix a, x, b;
};

/// The parameter is the communicator that the client sets.
struct Mgmn : testing::TestWithParam<cudssDataParam_t> {
  static void on_ranks(int size, const std::function<void(Client&, ThreadRank&)>& body) {
    ThreadWorld world(size);
    std::vector<std::jthread> threads;
    threads.reserve(size);
    for (int rank = 0; rank < size; ++rank) {
      threads.emplace_back([&, rank] {
        ThreadRank communicator{&world, rank, copy};
        Client client;
        client.set(CUDSS_CONFIG_HOST_NTHREADS, 1);
        EXPECT_TRUE(succeeds(cudssSetCommLayer(client.handle, thread_layer())));
        cudssDataSet(client.handle, client.data, GetParam(), &communicator, sizeof(void*));
        body(client, communicator);
      });
    }
  }

  const std::vector<Rows> halves{{0, 7}, {8, 15}};
};

INSTANTIATE_TEST_SUITE_P(Communicators, Mgmn,
                         testing::Values(CUDSS_DATA_COMM_HOST, CUDSS_DATA_COMM_DEVICE));

TEST_P(Mgmn, TheFirstProcessHasAllThatIsNotDistributed) {
  on_ranks(2, [](Client& client, ThreadRank& own) {
    const System system(grid(12, 4, 0.5));
    if (own.rank != 0) {
      cudssMatrixSetCsrPointers(system.a, nullptr, nullptr, nullptr, nullptr);
      cudssMatrixSetValues(system.b, nullptr);
    }
    ASSERT_TRUE(client.runs(all_phases, system));
    EXPECT_TRUE(are_near(system.solution.read(), own.rank == 0 ? counting(144) : Reals(144)));
    EXPECT_GT(client.get<std::int64_t>(CUDSS_DATA_MEMORY_ESTIMATES)[is_on_gpu() ? 1 : 3], 0);
    EXPECT_EQ(client.get(CUDSS_DATA_PERM_REORDER_ROW).size(), 144);
    EXPECT_TRUE(is_refused(client.execute(CUDSS_PHASE_SOLVE_FWD, system),
                           CUDSS_STATUS_NOT_SUPPORTED, "several processes"));
  });
}

TEST_P(Mgmn, RowsMayOverlapOrBeNoneAndEachOperandHasItsOwn) {
  on_ranks(3, [](Client& client, ThreadRank& own) {
    const std::vector<Rows> a_rows{{6, 15}, no_rows, {0, 9}}, b_rows{{0, 3}, {3, 15}, no_rows};
    const Rows x_rows[]{no_rows, {0, 15}, {5, 6}};
    const auto part_of = [&](const Csr& a) {
      return Part(a, CUDSS_MTYPE_SYMMETRIC, own.rank, a_rows, b_rows, x_rows[own.rank]);
    };
    const Part first = part_of(grid(4));
    ASSERT_TRUE(succeeds(client.execute(all_phases, first.a, first.x, first.b)));
    EXPECT_TRUE(first.is_solved());
    const Part next = part_of(grid(4, 1.5));
    ASSERT_TRUE(succeeds(
        client.execute(CUDSS_PHASE_REFACTORIZATION | CUDSS_PHASE_SOLVE, next.a, next.x, next.b)));
    EXPECT_TRUE(next.is_solved());
    EXPECT_EQ(client.get(CUDSS_DATA_INERTIA), (Ints{13, 3}));
  });
}

TEST_P(Mgmn, AMistakeOnOneProcessIsRefusedOnAllAndCanBeMended) {
  on_ranks(2, [&](Client& client, ThreadRank& own) {
    const bool errs = own.rank == 1;
    const Part part(grid(4), CUDSS_MTYPE_SPD, own.rank, halves, halves, halves[own.rank]);
    const auto refuses = [&](int phases, cudssMatrix_t x, const char* words) {
      return is_refused(client.execute(phases, part.a, x, part.b), CUDSS_STATUS_INVALID_VALUE,
                        words);
    };
    if (errs) cudssMatrixSetDistributionRow1d(part.a, 9, 15);
    EXPECT_TRUE(refuses(all_phases, part.x, "no process has row 8 of the matrix"));
    if (errs) cudssMatrixSetDistributionRow1d(part.a, 8, 15);
    if (errs) cudssMatrixSetValues(part.a, nullptr);
    EXPECT_TRUE(refuses(all_phases, part.x, "on rank 1: the matrix's values are null"));
    cudssMatrixSetValues(part.a, part.values.data());
    EXPECT_TRUE(refuses(finish, errs ? nullptr : part.x.get(), "x is null"));
    ASSERT_TRUE(succeeds(client.execute(CUDSS_PHASE_SOLVE, part.a, part.x, part.b)));
    EXPECT_TRUE(part.is_solved());
    if (errs) client.set(CUDSS_CONFIG_UBATCH_SIZE, 2);
    EXPECT_NE(client.execute(finish, part.a, part.x, part.b), CUDSS_STATUS_SUCCESS);
  });
}

TEST_P(Mgmn, TroubleOnOneProcessSetsInfoOnAll) {
  on_ranks(2, [&](Client& client, ThreadRank& own) {
    const Part indefinite(grid(4, 1.5), CUDSS_MTYPE_SPD, own.rank, halves, halves, {0, 15});
    ASSERT_TRUE(succeeds(client.execute(all_phases, indefinite.a, indefinite.x, indefinite.b)));
    EXPECT_GT(client.info(), 0);
    EXPECT_TRUE(indefinite.is_solved());

    Part spoilt(grid(4), CUDSS_MTYPE_SPD, own.rank, halves, halves, {0, 15});
    if (own.rank == 0) spoilt.values.assign({NAN});
    ASSERT_TRUE(succeeds(client.execute(finish, spoilt.a, spoilt.x, spoilt.b)));
    EXPECT_GT(client.info(), 0);
    EXPECT_TRUE(std::isnan(spoilt.solution.read()[0]));
  });
}

TEST_P(Mgmn, OneProcessMayAskAloneForAnInertiaThatTakesMoreWork) {
  on_ranks(2, [](Client& client, ThreadRank& own) {
    // With no diagonal, a grid's eigenvalues come in opposite pairs, and `side` of them are 0.
    const System system(grid(6, 0), CUDSS_MTYPE_SYMMETRIC);
    ASSERT_TRUE(client.runs(prepare, system));
    if (own.rank == 0) {
      EXPECT_EQ(client.get(CUDSS_DATA_INERTIA), (Ints{15, 15}));
    }
  });
}

TEST_P(Mgmn, ALayerThatCorruptsIsFoundAtTheAnalysis) {
  on_ranks(2, [](Client& client, ThreadRank& own) {
    own.corrupts = own.rank == 1;
    EXPECT_TRUE(is_refused(client.execute(CUDSS_PHASE_ANALYSIS, System(grid(2))),
                           CUDSS_STATUS_EXECUTION_FAILED, "intact"));
  });
}

TEST_P(Mgmn, AHybridLimitMayBeSetOnOneProcess) {
  on_ranks(2, [](Client& client, ThreadRank& own) {
    const std::vector<Rows> rows{{0, 71}, {72, 143}};
    const Part part(grid(12), CUDSS_MTYPE_SPD, own.rank, rows, rows, rows[own.rank]);
    client.set(CUDSS_CONFIG_HYBRID_MEMORY_MODE, 1);
    ASSERT_TRUE(succeeds(client.execute(CUDSS_PHASE_ANALYSIS, part.a, nullptr, nullptr)));
    const std::int64_t least = client.get<std::int64_t>(CUDSS_DATA_HYBRID_DEVICE_MEMORY_MIN)[0];
    if (own.rank == 1) client.set(CUDSS_CONFIG_HYBRID_DEVICE_MEMORY_LIMIT, least);
    ASSERT_TRUE(succeeds(client.execute(finish, part.a, part.x, part.b)));
    EXPECT_TRUE(part.is_solved());
    EXPECT_EQ(client.get<std::int64_t>(CUDSS_DATA_MEMORY_ESTIMATES)[1] > 0, is_on_gpu());
  });
}

/// One GPU, listed twice. Without one, the CPU does all.
struct Mg : testing::Test {
  void SetUp() override {
    const int gpus[]{0, 0};
    cudssDestroy(client.handle);
    ASSERT_TRUE(succeeds(cudssCreateMg(&client.handle, 2, gpus)));
    client.set(CUDSS_CONFIG_DEVICE_COUNT, 2);
  }

  Client client;
};

TEST_F(Mg, DividesTheFactorsAmongTheGpus) {
  const System system(grid(4, 1.5), CUDSS_MTYPE_SYMMETRIC);
  client.set(CUDSS_CONFIG_HYBRID_MEMORY_MODE, 1);
  ASSERT_TRUE(client.runs(CUDSS_PHASE_ANALYSIS, system));
  client.set(CUDSS_CONFIG_HYBRID_DEVICE_MEMORY_LIMIT, std::int64_t{1} << 30);
  ASSERT_TRUE(client.runs(finish, system));
  EXPECT_TRUE(system.is_solved());
  EXPECT_EQ(client.get(CUDSS_DATA_INERTIA), (Ints{13, 3}));
}

TEST_F(Mg, ShowsTheDiagonalAndSolvesInStepsAfterTheArraysAreGone) {
  System system(from_rows({{4, 2}, {2, 10}}), CUDSS_MTYPE_SPD);
  client.set(CUDSS_CONFIG_REORDERING_ALG, CUDSS_REORDERING_ALG_NONE);
  const auto factor_a_copy = [&] {
    System copy(from_rows({{4, 2}, {2, 10}}), CUDSS_MTYPE_SPD);
    EXPECT_TRUE(client.runs(prepare, copy));
    copy.values.assign({NAN});
    copy.indices.assign({-1});
  };
  factor_a_copy();
  EXPECT_TRUE(are_near(client.get<double>(CUDSS_DATA_DIAG), {2, 3}));

  factor_a_copy();
  ASSERT_TRUE(client.runs(CUDSS_PHASE_SOLVE_FWD_PERM | CUDSS_PHASE_SOLVE_FWD, system));
  ASSERT_TRUE(succeeds(client.execute(CUDSS_PHASE_SOLVE_BWD | CUDSS_PHASE_SOLVE_BWD_PERM, system.a,
                                      system.x, system.x)));
  EXPECT_TRUE(system.is_solved());
  system.load(from_rows({{5, 1}, {1, 3}}));
  ASSERT_TRUE(client.runs(finish, system));
  EXPECT_TRUE(system.is_solved());
}

TEST_F(Mg, LeavesABatchOnOneGpuAndRefusesGpusThatTheHandleLacks) {
  const System system(grid(3), CUDSS_MTYPE_SPD, CUDSS_MVIEW_FULL, 2);
  client.set(CUDSS_CONFIG_UBATCH_SIZE, 2);
  EXPECT_TRUE(client.solves(system));
  client.set(CUDSS_CONFIG_DEVICE_INDICES, std::array{0, 5});
  EXPECT_TRUE(is_refused(client.execute(prepare, system), CUDSS_STATUS_INVALID_VALUE, "holds 5"));
  client.set(CUDSS_CONFIG_DEVICE_COUNT, 3);
  EXPECT_TRUE(is_refused(client.execute(prepare, system), CUDSS_STATUS_INVALID_VALUE, "so many"));
}

}  // namespace
}  // namespace corbel::test
