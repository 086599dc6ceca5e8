// Calls out of order, null and stale pointers, and wrong sizes get a status and a logged reason.
#include "client.hpp"

namespace corbel::test {
namespace {

testing::AssertionResult is_invalid(cudssStatus_t status, const char* words) {
  return is_refused(status, CUDSS_STATUS_INVALID_VALUE, words);
}

testing::AssertionResult is_unsupported(cudssStatus_t status, const char* words) {
  return is_refused(status, CUDSS_STATUS_NOT_SUPPORTED, words);
}

/// Whatever a test has done, the objects still work.
struct Misuse : testing::Test {
  void TearDown() override { EXPECT_TRUE(client.solves(System(grid(2)))); }

  Client client;
  System system{grid(2)};
  std::int64_t buffer[16]{};
};

TEST_F(Misuse, CallsOutOfOrder) {
  const auto get = [&](cudssDataParam_t parameter) {
    return cudssDataGet(client.handle, client.data, parameter, buffer, sizeof buffer, nullptr);
  };
  for (const int phase : {CUDSS_PHASE_SYMBOLIC_FACTORIZATION, CUDSS_PHASE_FACTORIZATION,
                          CUDSS_PHASE_REFACTORIZATION, CUDSS_PHASE_SOLVE}) {
    EXPECT_TRUE(is_invalid(client.execute(phase, system), "no analysis"));
  }
  EXPECT_TRUE(is_invalid(get(CUDSS_DATA_LU_NNZ), "no analysis"));
  EXPECT_TRUE(
      is_invalid(client.execute(CUDSS_PHASE_ANALYSIS | CUDSS_PHASE_SOLVE, system), "no factors"));
  for (const auto parameter : {CUDSS_DATA_INERTIA, CUDSS_DATA_DIAG, CUDSS_DATA_PERM_ROW}) {
    EXPECT_TRUE(is_invalid(get(parameter), "only after"));
  }
  EXPECT_TRUE(is_invalid(get(CUDSS_DATA_SCHUR_SHAPE), "SCHUR_MODE"));
  for (const int phase : {0, -1, 1024})
    EXPECT_TRUE(is_invalid(client.execute(phase, system), "phases"));
}

TEST_F(Misuse, NullStaleAndMistakenObjects) {
  EXPECT_TRUE(is_refused(cudssSetStream(nullptr, nullptr), CUDSS_STATUS_NOT_INITIALIZED, "null"));
  EXPECT_TRUE(is_invalid(cudssCreate(nullptr), "null"));
  EXPECT_TRUE(is_invalid(cudssGetProperty(MAJOR_VERSION, nullptr), "null"));
  EXPECT_TRUE(
      is_invalid(client.execute(all_phases, nullptr, system.x, system.b), "matrix is null"));
  EXPECT_TRUE(is_invalid(client.execute(all_phases, system.a, nullptr, system.b), "x is null"));
  EXPECT_TRUE(is_invalid(
      cudssExecute(client.handle, all_phases, nullptr, client.data, system.a, system.x, system.b),
      "config is null"));
  EXPECT_TRUE(
      is_invalid(cudssMatrixDestroy(reinterpret_cast<cudssMatrix_t>(client.config)), "never"));

  cudssHandle_t handle = nullptr;
  cudssData_t data = nullptr;
  cudssCreate(&handle);
  cudssDataCreate(handle, &data);
  ASSERT_TRUE(succeeds(cudssDestroy(handle)));
  EXPECT_TRUE(is_refused(cudssDestroy(handle), CUDSS_STATUS_NOT_INITIALIZED, "destroyed"));
  EXPECT_TRUE(succeeds(cudssDataDestroy(handle, data)));
  EXPECT_TRUE(is_invalid(cudssDataDestroy(client.handle, data), "destroyed"));
}

TEST_F(Misuse, Operands) {
  ASSERT_TRUE(client.runs(prepare, system));
  const Array<double> room(Reals(20));
  const auto solve = [&](const Matrix& x) {
    return client.execute(CUDSS_PHASE_SOLVE, system.a, x, system.b);
  };
  EXPECT_TRUE(is_invalid(solve(dense_matrix(3, 1, room.data())), "must have 4"));
  EXPECT_TRUE(is_invalid(solve(dense_matrix(4, 2, room.data())), "columns"));
  EXPECT_TRUE(is_invalid(solve(dense_matrix(4, 1, room.data(), CUDA_R_32F)), "value type"));
  EXPECT_TRUE(is_invalid(solve(dense_matrix(4, 1, room.data(), CUDA_R_64F, 3)), "leading"));
  EXPECT_TRUE(is_invalid(solve(dense_matrix(4, 1, nullptr)), "null"));
  EXPECT_TRUE(is_invalid(solve(dense_matrix(4, 1, system.right_side.data() + 1)), "overlap"));
  EXPECT_TRUE(is_unsupported(solve(system.a), "dense"));
  cudssMatrix_t by_rows = nullptr;
  cudssMatrixCreateDn(&by_rows, 4, 1, 1, room.data(), CUDA_R_64F, CUDSS_LAYOUT_ROW_MAJOR);
  EXPECT_TRUE(is_unsupported(solve(Matrix(by_rows, cudssMatrixDestroy)), "column-major"));
  EXPECT_EQ(client.info(), 0);
}

TEST_F(Misuse, Matrices) {
  cudssMatrix_t matrix = system.a;
  EXPECT_TRUE(is_unsupported(
      cudssMatrixCreateDn(&matrix, 1, 1, 1, buffer, CUDSS_R_64F_MP2, CUDSS_LAYOUT_COL_MAJOR),
      "double-double"));
  EXPECT_EQ(matrix, nullptr);
  EXPECT_TRUE(
      is_invalid(cudssMatrixCreateDn(&matrix, -1, 1, 1, buffer, CUDA_R_64F, CUDSS_LAYOUT_COL_MAJOR),
                 "negative"));
  EXPECT_TRUE(is_invalid(cudssMatrixCreateBatchDn(&matrix, 2, nullptr, nullptr, nullptr, nullptr,
                                                  CUDA_R_32I, CUDA_R_64F, CUDSS_LAYOUT_COL_MAJOR),
                         "null"));
  EXPECT_TRUE(
      is_unsupported(cudssMatrixSetCsrPointers(system.a, buffer, buffer, buffer, buffer), "three"));
  EXPECT_TRUE(is_invalid(cudssMatrixSetBatchValues(system.a, nullptr), "CSR matrix"));
  EXPECT_TRUE(is_unsupported(client.execute(prepare, system.x, nullptr, nullptr), "CSR"));

  ASSERT_TRUE(client.runs(CUDSS_PHASE_ANALYSIS, system));
  EXPECT_TRUE(is_invalid(client.execute(finish, System(grid(3))), "differs"));
  EXPECT_TRUE(
      is_invalid(client.execute(finish, system.describe(nullptr), system.x, system.b), "null"));
  EXPECT_TRUE(is_invalid(cudssMatrixSetDistributionRow1d(system.b, 0, 9), "not among"));
  system.indices.assign({4});
  EXPECT_TRUE(is_invalid(client.execute(CUDSS_PHASE_ANALYSIS, system), "4"));
  system.offsets.assign({13}, 4);
  EXPECT_TRUE(is_invalid(client.execute(CUDSS_PHASE_ANALYSIS, system), "end at 13"));
}

TEST_F(Misuse, ArraysThatWereSet) {
  const std::pair<Ints, const char*> permutations[]{
      {{0, 1, 2}, "4 integers"}, {{0, 1, 2, 4}, "holds 4"}, {{0, 1, 2, 2}, "permutation"}};
  for (const auto& [permutation, words] : permutations) {
    client.set(CUDSS_DATA_USER_PERM, permutation);
    EXPECT_TRUE(is_invalid(client.execute(prepare, system), words));
  }
  client.set(CUDSS_DATA_USER_PERM, {});
  client.set(CUDSS_CONFIG_SCHUR_MODE, 1);
  EXPECT_TRUE(is_invalid(client.execute(prepare, system), "USER_SCHUR_INDICES"));
  client.set(CUDSS_DATA_USER_SCHUR_INDICES, {0, 1, 2, 3});
  EXPECT_TRUE(is_invalid(client.execute(prepare, system), "0 or 1"));
  client.set(CUDSS_CONFIG_SCHUR_MODE, 0);
  client.set(CUDSS_DATA_UBATCH_MASK, {1, 1, 1});
  EXPECT_TRUE(is_invalid(client.execute(prepare, system), "UBATCH_MASK"));
  client.set(CUDSS_DATA_UBATCH_MASK, {});
}

TEST_F(Misuse, EveryConfigParameterHasItsSizeAndTakesItsDefaultBack) {
  for (int number = 0; number <= CUDSS_CONFIG_MEMORY_OPTIMIZATION_SETTING; ++number) {
    const auto parameter = static_cast<cudssConfigParam_t>(number);
    std::size_t bytes = 0;
    ASSERT_TRUE(succeeds(cudssConfigGet(client.config, parameter, buffer, sizeof buffer, &bytes)));
    EXPECT_TRUE(succeeds(cudssConfigSet(client.config, parameter, buffer, bytes)));
    EXPECT_TRUE(is_invalid(cudssConfigSet(client.config, parameter, buffer, bytes - 1), "bytes"));
    EXPECT_TRUE(is_invalid(cudssConfigSet(client.config, parameter, nullptr, bytes), "null"));
    EXPECT_TRUE(
        is_invalid(cudssConfigGet(client.config, parameter, buffer, bytes - 1, nullptr), "needs"));
  }
  const int none = 0;
  EXPECT_TRUE(
      is_invalid(cudssConfigSet(client.config, CUDSS_CONFIG_UBATCH_SIZE, &none, 4), "cannot be 0"));
  EXPECT_TRUE(is_invalid(
      cudssConfigSet(client.config, static_cast<cudssConfigParam_t>(30), &none, 4), "no config"));
}

TEST_F(Misuse, EveryDataParameterAnswersOrSaysWhyNot) {
  ASSERT_TRUE(client.solves(system));
  for (int number = 0; number <= CUDSS_DATA_FLOPS + 1; ++number) {
    SCOPED_TRACE(number);
    const auto parameter = static_cast<cudssDataParam_t>(number);
    std::size_t bytes = 0;
    const cudssStatus_t status =
        cudssDataGet(client.handle, client.data, parameter, nullptr, 0, &bytes);
    if (status != CUDSS_STATUS_SUCCESS) {
      EXPECT_TRUE(is_refused(status, status, " "));
    } else if (bytes > 0) {
      EXPECT_TRUE(is_invalid(
          cudssDataGet(client.handle, client.data, parameter, buffer, 1, nullptr), "needs"));
      EXPECT_TRUE(is_invalid(
          cudssDataGet(client.handle, client.data, parameter, nullptr, bytes, nullptr), "null"));
    }
  }
  EXPECT_TRUE(
      is_invalid(cudssDataSet(client.handle, client.data, CUDSS_DATA_DIAG, buffer, 8), "result"));
  EXPECT_TRUE(is_invalid(cudssDataSet(client.handle, client.data, CUDSS_DATA_USER_PERM, nullptr, 8),
                         "null"));
}

TEST_F(Misuse, Handles) {
  cudssPinnedMemHandler_t handler{};
  EXPECT_TRUE(is_refused(cudssGetPinnedMemHandler(client.handle, &handler),
                         CUDSS_STATUS_NOT_INITIALIZED, "handler"));
  EXPECT_TRUE(is_invalid(cudssSetPinnedMemHandler(client.handle, &handler), "both"));
  EXPECT_TRUE(is_invalid(cudssSetCommLayer(client.handle, "./absent.so"), "absent.so"));
  EXPECT_TRUE(is_invalid(cudssSetMgStreams(client.handle, nullptr, 1), "null"));
  cudssHandle_t handle = nullptr;
  EXPECT_TRUE(is_invalid(cudssCreateMg(&handle, 17, nullptr), "1 to 16"));
  EXPECT_TRUE(succeeds(cudssSetThreadingLayer(client.handle, nullptr)));
  EXPECT_TRUE(succeeds(cudssSetJitCacheDir(client.handle, "unused")));
}

}  // namespace
}  // namespace corbel::test
