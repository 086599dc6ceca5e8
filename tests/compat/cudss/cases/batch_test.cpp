// Uniform and non-uniform batches.
#include <cmath>

#include "client.hpp"

namespace corbel::test {
namespace {

struct UniformBatch : testing::Test {
  void SetUp() override {
    client.set(CUDSS_CONFIG_UBATCH_SIZE, 3);
    for (int m = 0; m < 3; ++m) system.load(grid(3, 4 + m), m);
  }

  Client client;
  System system{grid(3), CUDSS_MTYPE_SPD, CUDSS_MVIEW_UPPER, 3};
};

TEST_F(UniformBatch, SolvesEachMemberAndSumsTheirCounts) {
  ASSERT_TRUE(client.solves(system));
  EXPECT_TRUE(system.is_solved(1));
  EXPECT_TRUE(system.is_solved(2));
  EXPECT_EQ(client.get(CUDSS_DATA_INERTIA), (Ints{27, 0}));
  EXPECT_EQ(client.get(CUDSS_DATA_PERM_REORDER_ROW).size(), 9);
  EXPECT_EQ(client.get<double>(CUDSS_DATA_DIAG).size(), 27);
}

TEST_F(UniformBatch, MayGetItsSizeAfterTheAnalysis) {
  client.set(CUDSS_CONFIG_UBATCH_SIZE, 1);
  ASSERT_TRUE(client.runs(CUDSS_PHASE_ANALYSIS, system));
  client.set(CUDSS_CONFIG_UBATCH_SIZE, 3);
  ASSERT_TRUE(client.runs(finish, system));
  EXPECT_TRUE(system.is_solved(2));
}

TEST_F(UniformBatch, AnIndexMakesTheArraysThoseOfOneMember) {
  ASSERT_TRUE(client.runs(prepare, system));
  const System lone(grid(3, 9), CUDSS_MTYPE_SPD, CUDSS_MVIEW_UPPER);
  client.set(CUDSS_CONFIG_UBATCH_INDEX, 2);
  ASSERT_TRUE(client.runs(finish, lone));
  EXPECT_TRUE(lone.is_solved());
  EXPECT_EQ(client.get(CUDSS_DATA_INERTIA), (Ints{9, 0}));

  client.set(CUDSS_CONFIG_UBATCH_INDEX, -1);
  system.load(grid(3, 9), 2);
  ASSERT_TRUE(client.runs(CUDSS_PHASE_SOLVE, system));
  for (int m = 0; m < 3; ++m) EXPECT_TRUE(system.is_solved(m));
  client.set(CUDSS_CONFIG_UBATCH_INDEX, 3);
  EXPECT_TRUE(is_refused(client.execute(finish, lone), CUDSS_STATUS_INVALID_VALUE, "3 members"));
}

TEST_F(UniformBatch, AMaskLeavesTheOthersAlone) {
  const Ints as_ints{1, 0, 1}, as_bits{0b101, 0};
  for (const Ints& mask : {as_ints, as_bits}) {
    SetUp();
    client.set(CUDSS_DATA_UBATCH_MASK, mask);
    system.values.assign({NAN}, system.entries);
    ASSERT_TRUE(client.solves(system));
    EXPECT_EQ(system.solution_of(1), Reals(9));
    EXPECT_TRUE(system.is_solved(2));
    client.set(CUDSS_DATA_UBATCH_MASK, {});
    EXPECT_TRUE(is_refused(client.execute(CUDSS_PHASE_SOLVE, system), CUDSS_STATUS_INVALID_VALUE,
                           "no factors"));
  }
}

TEST_F(UniformBatch, TroubleStaysWithItsMember) {
  system.load(grid(3, 1.5), 1);
  system.values.assign({NAN}, 2 * system.entries);
  ASSERT_TRUE(client.runs(all_phases, system));
  EXPECT_EQ(client.info(), 2);
  EXPECT_TRUE(system.is_solved(0));
  EXPECT_TRUE(system.is_solved(1));
  EXPECT_TRUE(std::isnan(system.solution_of(2)[0]));

  system.load(grid(3), 1);
  client.set(CUDSS_DATA_UBATCH_MASK, {0, 1, 0});
  ASSERT_TRUE(client.runs(finish, system));
  EXPECT_EQ(client.info(), 3);
}

TEST_F(UniformBatch, HasSchurComplementsAndSteps) {
  client.set(CUDSS_CONFIG_SCHUR_MODE, 1);
  client.set(CUDSS_DATA_USER_SCHUR_INDICES, {0, 1});
  System pairs(from_rows({{1, 2}, {2, 9}}), CUDSS_MTYPE_SPD, CUDSS_MVIEW_FULL, 3);
  pairs.load(from_rows({{4, 2}, {2, 9}}), 2);
  ASSERT_TRUE(client.runs(prepare | CUDSS_PHASE_SOLVE_FWD_PERM | CUDSS_PHASE_SOLVE_FWD, pairs));
  EXPECT_NEAR(pairs.solution_of(2)[1], 8 * 2, 1e-12);
  const Array<double> complements(Reals(3));
  const Matrix owner = dense_matrix(1, 1, complements.data());
  cudssMatrix_t s = owner;
  ASSERT_TRUE(succeeds(
      cudssDataGet(client.handle, client.data, CUDSS_DATA_SCHUR_MATRIX, &s, sizeof s, nullptr)));
  EXPECT_TRUE(are_near(complements.read(), {5, 5, 8}));
}

TEST(NonuniformBatch, HasMembersOfTheirOwnSizesAndColumns) {
  const Csr second = grid(3, 0.5);
  const System small(grid(2)), large(second);
  const Reals other(9, -2);
  const Array<double> b(joined({second.times(counting(9)), {0}, second.times(other), {0}}));
  using Pointers = Array<const void*>;
  const Pointers offsets({small.offsets.data(), large.offsets.data()});
  const Pointers indices({small.indices.data(), large.indices.data()});
  const Pointers values({small.values.data(), large.values.data()});
  const Pointers sides({small.right_side.data(), b.data()});
  const int n[]{4, 9}, entries[]{small.entries, large.entries}, columns[]{1, 2}, strides[]{4, 10};

  Client client;
  cudssMatrix_t a = nullptr, x = nullptr;
  ASSERT_TRUE(succeeds(cudssMatrixCreateBatchCsr(
      &a, 2, n, n, entries, offsets.data(), nullptr, indices.data(), nullptr, CUDA_R_32I,
      CUDA_R_32I, CUDA_R_64F, CUDSS_MTYPE_SYMMETRIC, CUDSS_MVIEW_FULL, CUDSS_BASE_ZERO)));
  ASSERT_TRUE(succeeds(cudssMatrixCreateBatchDn(&x, 2, n, columns, strides, sides.data(),
                                                CUDA_R_32I, CUDA_R_64F, CUDSS_LAYOUT_COL_MAJOR)));
  EXPECT_TRUE(is_refused(client.execute(prepare, a, x, x), CUDSS_STATUS_INVALID_VALUE, "null"));
  ASSERT_TRUE(succeeds(cudssMatrixSetBatchValues(a, values.data())));
  ASSERT_TRUE(succeeds(client.execute(finish, a, x, x)));
  EXPECT_TRUE(are_near(small.right_side.read(), counting(4)));
  EXPECT_TRUE(are_near(b.read(), joined({counting(9), {0}, other, {0}})));
  // The larger has the eigenvalues 0.5 + √2 (i + j), for i and j from -1 to 1.
  EXPECT_EQ(client.get(CUDSS_DATA_INERTIA), (Ints{4 + 6, 3}));
  EXPECT_TRUE(is_refused(client.execute(CUDSS_PHASE_SOLVE, a, small.x, x),
                         CUDSS_STATUS_INVALID_VALUE, "members"));

  std::int64_t count = 0;
  void* given_entries = nullptr;
  void** given_values = nullptr;
  ASSERT_TRUE(succeeds(cudssMatrixGetBatchCsr(a, &count, nullptr, nullptr, &given_entries, nullptr,
                                              nullptr, nullptr, &given_values, nullptr, nullptr,
                                              nullptr, nullptr, nullptr, nullptr)));
  EXPECT_TRUE(count == 2 && given_entries == entries && given_values == values.data());
  cudssMatrixDestroy(a);
  cudssMatrixDestroy(x);
}

}  // namespace
}  // namespace corbel::test
