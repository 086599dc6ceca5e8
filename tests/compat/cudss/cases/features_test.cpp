// The forms of input, the phases, and what can be asked of the factors.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>

#include "client.hpp"

namespace corbel::test {
namespace {

using Complexes = std::vector<std::complex<double>>;

/// The numbers as an array of this type would hold them.
Array<char> encode(const Complexes& numbers, cudaDataType_t type) {
  std::vector<char> bytes;
  const auto add = [&](auto value) {
    bytes.insert(bytes.end(), reinterpret_cast<char*>(&value), reinterpret_cast<char*>(&value + 1));
  };
  for (const std::complex<double> z : numbers) {
    if (type == CUDA_R_32I) add(static_cast<std::int32_t>(z.real()));
    if (type == CUDA_R_64I) add(static_cast<std::int64_t>(z.real()));
    if (type == CUDA_R_32F) add(static_cast<float>(z.real()));
    if (type == CUDA_R_64F) add(z.real());
    if (type == CUDA_C_32F) add(std::complex<float>(z));
    if (type == CUDA_C_64F) add(z);
  }
  return Array<char>(bytes);
}

Reals parts_of(const Array<char>& array, cudaDataType_t type) {
  const std::vector<char> bytes = array.read();
  const auto* narrow = reinterpret_cast<const float*>(bytes.data());
  const auto* wide = reinterpret_cast<const double*>(bytes.data());
  if (type == CUDA_R_32F || type == CUDA_C_32F) return {narrow, narrow + bytes.size() / 4};
  return {wide, wide + bytes.size() / 8};
}

/// The upper triangle of [4 z; w 5] with base 1, where the type decides w.
void solve_small(cudaDataType_t value_type, cudssMatrixType_t type, cudaDataType_t offset_type,
                 cudaDataType_t index_type, cudssSolveMode_t mode) {
  SCOPED_TRACE(testing::Message() << value_type << " " << type << " " << mode);
  const bool is_complex = value_type == CUDA_C_32F || value_type == CUDA_C_64F;
  const std::complex<double> z(1, is_complex ? 2 : 0);
  const bool is_hermitian = type == CUDSS_MTYPE_HERMITIAN || type == CUDSS_MTYPE_HPD;
  std::complex<double> above = z;
  std::complex<double> below = type == CUDSS_MTYPE_GENERAL ? 0 : is_hermitian ? std::conj(z) : z;
  if (mode != CUDSS_SOLVE_MODE_NORMAL) std::swap(above, below);
  if (mode == CUDSS_SOLVE_MODE_CONJUGATE_TRANSPOSE)
    above = std::conj(above), below = std::conj(below);

  const auto offsets = encode({1, 3, 4}, offset_type);
  const auto indices = encode({1, 2, 2}, index_type);
  const auto values = encode({4, z, 5}, value_type);
  const auto b = encode({4. + above * z, below + 5. * z}, value_type);
  cudssMatrix_t a = nullptr;
  Client client;
  client.set(CUDSS_CONFIG_SOLVE_MODE, mode);
  ASSERT_TRUE(succeeds(cudssMatrixCreateCsr(&a, 2, 2, 3, offsets.data(), nullptr, indices.data(),
                                            values.data(), offset_type, index_type, value_type,
                                            type, CUDSS_MVIEW_UPPER, CUDSS_BASE_ONE)));
  const Matrix both = dense_matrix(2, 1, b.data(), value_type);
  EXPECT_TRUE(succeeds(client.execute(all_phases, a, both, both)));
  cudssMatrixDestroy(a);
  EXPECT_TRUE(
      are_near(parts_of(b, value_type), parts_of(encode({1, z}, value_type), value_type), 1e-5));
  Ints order = client.get(CUDSS_DATA_PERM_REORDER_ROW);
  std::ranges::sort(order);
  EXPECT_EQ(order, (index_type == CUDA_R_32I ? Ints{1, 2} : Ints{0, 0, 1, 2}));
}

TEST(Input, HasAnyValueTypeMatrixTypeIndexTypeAndOperation) {
  const std::pair<cudaDataType_t, cudaDataType_t> widths[]{
      {CUDA_R_32I, CUDA_R_32I}, {CUDA_R_64I, CUDA_R_32I}, {CUDA_R_64I, CUDA_R_64I}};
  for (const auto value_type : {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F}) {
    for (int type = 0; type <= CUDSS_MTYPE_HPD; ++type) {
      for (int k = 0; k < 3; ++k) {
        solve_small(value_type, static_cast<cudssMatrixType_t>(type), widths[k].first,
                    widths[k].second, static_cast<cudssSolveMode_t>(k));
      }
    }
  }
}

TEST(Input, HasManyColumnsWithGapsBetweenThem) {
  const Csr a = grid(2, 4, 0.5);
  const Reals first = counting(4), second{3, 0, -1, 2};
  const Array<double> b(joined({a.times(first), {7, 7}, a.times(second)})), x(Reals(9, 7));
  const System system(a);
  ASSERT_TRUE(
      succeeds(Client().execute(all_phases, system.a, dense_matrix(4, 2, x.data(), CUDA_R_64F, 5),
                                dense_matrix(4, 2, b.data(), CUDA_R_64F, 6))));
  EXPECT_TRUE(are_near(x.read(), joined({first, {7}, second})));
}

TEST(Input, MayBeEmptyOrHaveFewerEntriesThanItsRoom) {
  EXPECT_TRUE(Client().solves(System(Csr{})));
  const System roomy(grid(2));
  System diagonal(from_rows({{1, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 3, 0}, {0, 0, 0, 4}}));
  diagonal.a = roomy.a;
  cudssMatrixSetCsrPointers(diagonal.a, diagonal.offsets.data(), nullptr, diagonal.indices.data(),
                            diagonal.values.data());
  EXPECT_TRUE(Client().solves(diagonal));
}

TEST(Phases, MayComeOneAtATime) {
  for (const auto type : {CUDSS_MTYPE_GENERAL, CUDSS_MTYPE_SYMMETRIC, CUDSS_MTYPE_SPD}) {
    const System system(
        grid(3, type == CUDSS_MTYPE_SPD ? 400 : 0.5, type == CUDSS_MTYPE_GENERAL ? 3 : 0), type);
    Client client;
    for (int phase = 1; phase <= CUDSS_PHASE_SOLVE_BWD_PERM; phase *= 2) {
      const Matrix& from = phase <= CUDSS_PHASE_SOLVE_FWD_PERM ? system.b : system.x;
      ASSERT_TRUE(succeeds(client.execute(phase, system.a, system.x, from)));
    }
    EXPECT_TRUE(system.is_solved());
    ASSERT_TRUE(client.runs(CUDSS_PHASE_SOLVE_REFINEMENT, system));
    EXPECT_TRUE(system.is_solved());
  }
}

TEST(Phases, TheDiagonalStepOfCholeskyIsOptionalEvenWhereLdlTookOver) {
  System system(grid(3, 1.5), CUDSS_MTYPE_SPD);
  Client client;
  constexpr int forward = CUDSS_PHASE_SOLVE_FWD_PERM | CUDSS_PHASE_SOLVE_FWD;
  constexpr int backward = CUDSS_PHASE_SOLVE_BWD | CUDSS_PHASE_SOLVE_BWD_PERM;
  ASSERT_TRUE(client.runs(prepare | forward, system));
  ASSERT_TRUE(succeeds(client.execute(CUDSS_PHASE_SOLVE_DIAG, system.a, system.b, system.x)));
  EXPECT_EQ(system.right_side.read(), system.solution.read());
  ASSERT_TRUE(client.runs(backward, system));
  EXPECT_TRUE(system.is_solved());
}

TEST(Phases, AreInterruptedAndResumed) {
  const System system(grid(3));
  Client client;
  int flag = 1;
  cudssDataSet(client.handle, client.data, CUDSS_DATA_USER_HOST_INTERRUPT, &flag, sizeof(int*));
  for (const int phase : {CUDSS_PHASE_ANALYSIS, CUDSS_PHASE_FACTORIZATION}) {
    flag = 1;
    EXPECT_TRUE(
        is_refused(client.execute(phase, system), CUDSS_STATUS_EXECUTION_FAILED, "interrupt"));
    flag = 0;
    ASSERT_TRUE(client.runs(phase, system));
  }
  ASSERT_TRUE(client.runs(CUDSS_PHASE_SOLVE, system));
  EXPECT_TRUE(system.is_solved());
}

TEST(Orderings, AllSolveAndOneCanBeSavedAndGivenBack) {
  const System system(grid(5), CUDSS_MTYPE_SPD);
  for (int algorithm = 0; algorithm <= CUDSS_REORDERING_ALG_NONE; ++algorithm) {
    Client first, second;
    first.set(CUDSS_CONFIG_REORDERING_ALG, algorithm);
    first.set(CUDSS_CONFIG_ND_NLEVELS, 2);
    first.set(CUDSS_CONFIG_DOWNCAST_FACTORS, algorithm % 2);
    ASSERT_TRUE(first.solves(system));
    EXPECT_EQ(first.get(CUDSS_DATA_ND_PARTITION_TREE), (Ints{0, 0, 25}));
    second.set(CUDSS_DATA_USER_PERM, first.get(CUDSS_DATA_PERM_REORDER_ROW));
    second.set(CUDSS_DATA_USER_ND_PARTITION_TREE, first.get(CUDSS_DATA_ND_PARTITION_TREE));
    ASSERT_TRUE(second.solves(system));
    EXPECT_EQ(second.get(CUDSS_DATA_LU_NNZ), first.get(CUDSS_DATA_LU_NNZ));
  }
}

TEST(Results, CountTheFillOfAnArrow) {
  const Csr arrow = from_rows({{9, 1, 1, 1}, {1, 2, 0, 0}, {1, 0, 2, 0}, {1, 0, 0, 2}});
  const auto fill = [&](cudssMatrixType_t type, const Ints& order) {
    Client client;
    client.set(CUDSS_DATA_USER_PERM, order);
    EXPECT_TRUE(client.runs(CUDSS_PHASE_ANALYSIS, System(arrow, type)));
    EXPECT_GT(client.get<std::int64_t>(CUDSS_DATA_FLOPS).at(0), 0);
    EXPECT_GT(client.get(CUDSS_DATA_NSUPERPANELS).at(0), 0);
    EXPECT_EQ(client.get<std::int64_t>(CUDSS_DATA_MEMORY_ESTIMATES).size(), 16);
    return client.get<std::int64_t>(CUDSS_DATA_LU_NNZ).at(0);
  };
  EXPECT_EQ(fill(CUDSS_MTYPE_SPD, {3, 2, 1, 0}), 7);
  EXPECT_EQ(fill(CUDSS_MTYPE_SPD, {0, 1, 2, 3}), 10);
  EXPECT_EQ(fill(CUDSS_MTYPE_GENERAL, {3, 2, 1, 0}), 10);
}

double product(const Reals& terms) {
  return std::accumulate(terms.begin(), terms.end(), 1.0, std::multiplies());
}

TEST(Results, TheDiagonalAndTheScalesGiveTheDeterminant) {
  const Csr a = from_rows({{400, 2, 0}, {2, 3, 0.1}, {0, 0.1, 0.05}});
  const double determinant = 400 * (3 * 0.05 - 0.01) - 4 * 0.05;
  for (const auto type : {CUDSS_MTYPE_GENERAL, CUDSS_MTYPE_SYMMETRIC, CUDSS_MTYPE_SPD}) {
    for (const auto matching : {CUDSS_MATCHING_ALG_NONE, CUDSS_MATCHING_ALG_MAX_DIAG_PRODUCT}) {
      Client client;
      client.set(CUDSS_CONFIG_MATCHING_ALG, matching);
      ASSERT_TRUE(client.solves(System(a, type)));
      const double scale = product(client.get<double>(CUDSS_DATA_SCALE_ROW)) *
                           product(client.get<double>(CUDSS_DATA_SCALE_COL));
      EXPECT_EQ(scale == 1, matching == CUDSS_MATCHING_ALG_NONE);
      const double pivots = product(client.get<double>(CUDSS_DATA_DIAG));
      EXPECT_NEAR(std::pow(pivots, type == CUDSS_MTYPE_SPD ? 2 : 1) / scale, determinant, 1e-10);
    }
  }
}

TEST(Results, TheMatchingAndTheFinalOrdersFindTheLargeEntries) {
  Client client;
  ASSERT_TRUE(client.solves(System(from_rows({{0, 5, 0}, {0, 0, 6}, {7, 0, 0}}))));
  const Ints column_of_row{1, 2, 0};
  EXPECT_EQ(client.get(CUDSS_DATA_PERM_MATCHING), column_of_row);
  const Ints rows = client.get(CUDSS_DATA_PERM_ROW), columns = client.get(CUDSS_DATA_PERM_COL);
  for (int k = 0; k < 3; ++k) EXPECT_EQ(columns.at(k), column_of_row.at(rows.at(k)));
  EXPECT_EQ(client.get(CUDSS_DATA_NPIVOTS), Ints{0});
  EXPECT_EQ(client.get(CUDSS_DATA_IR_N_STEPS), Ints{0});
}

/// Rows 1 and 3 are kept. The others are diagonal, so S is had by hand.
struct Schur : testing::Test {
  void SetUp() override {
    client.set(CUDSS_CONFIG_SCHUR_MODE, 1);
    client.set(CUDSS_DATA_USER_SCHUR_INDICES, {0, 1, 0, 1});
    ASSERT_TRUE(client.runs(CUDSS_PHASE_ANALYSIS, system));
    ASSERT_EQ(client.get<std::int64_t>(CUDSS_DATA_SCHUR_SHAPE),
              (std::vector<std::int64_t>{2, 2, 4}));
  }
  cudssStatus_t fill(cudssMatrix_t s) {
    return cudssDataGet(client.handle, client.data, CUDSS_DATA_SCHUR_MATRIX, &s, sizeof s, nullptr);
  }

  Client client;
  System system{from_rows({{2, 2, 0, 4}, {2, 9, 4, 0}, {0, 4, -8, 0}, {4, 0, 0, 1}}),
                CUDSS_MTYPE_SYMMETRIC, CUDSS_MVIEW_UPPER};
};

TEST_F(Schur, IsDenseAndGoesWithThePartialSolves) {
  const Array<double> s(Reals(4));
  EXPECT_TRUE(is_refused(fill(dense_matrix(2, 2, s.data())), CUDSS_STATUS_INVALID_VALUE, "before"));
  ASSERT_TRUE(client.runs(CUDSS_PHASE_FACTORIZATION, system));
  EXPECT_TRUE(is_refused(fill(dense_matrix(2, 1, s.data())), CUDSS_STATUS_INVALID_VALUE, "2 x 2"));
  ASSERT_TRUE(succeeds(fill(dense_matrix(2, 2, s.data()))));
  EXPECT_TRUE(are_near(s.read(), {9, -4, -4, -7}));

  ASSERT_TRUE(client.runs(
      CUDSS_PHASE_SOLVE_FWD_PERM | CUDSS_PHASE_SOLVE_FWD | CUDSS_PHASE_SOLVE_DIAG, system));
  const Reals g = system.solution.read();
  EXPECT_TRUE(are_near({g[2], g[3]}, {9 * 2 - 4 * 4, -4 * 2 - 7 * 4}));
  system.solution.assign({2, 4}, 2);
  ASSERT_TRUE(succeeds(client.execute(CUDSS_PHASE_SOLVE_BWD | CUDSS_PHASE_SOLVE_BWD_PERM, system.a,
                                      system.x, system.x)));
  EXPECT_TRUE(system.is_solved());
  system.solution.assign(Reals(4));
  EXPECT_TRUE(client.solves(system));
}

TEST_F(Schur, IsSparseInTheCallersViewAndBase) {
  ASSERT_TRUE(client.runs(CUDSS_PHASE_FACTORIZATION, system));
  const Array<int> offsets(Ints(3)), indices(Ints(3));
  const Array<double> values(Reals(3));
  const auto fill_view = [&](cudssMatrixViewType_t view) {
    cudssMatrix_t s = nullptr;
    cudssMatrixCreateCsr(&s, 2, 2, 3, offsets.data(), nullptr, indices.data(), values.data(),
                         CUDA_R_32I, CUDA_R_32I, CUDA_R_64F, CUDSS_MTYPE_SYMMETRIC, view,
                         CUDSS_BASE_ONE);
    return fill(Matrix(s, cudssMatrixDestroy));
  };
  EXPECT_TRUE(is_refused(fill_view(CUDSS_MVIEW_FULL), CUDSS_STATUS_INVALID_VALUE, "needs 4"));
  ASSERT_TRUE(succeeds(fill_view(CUDSS_MVIEW_LOWER)));
  EXPECT_EQ(offsets.read(), (Ints{1, 2, 4}));
  EXPECT_EQ(indices.read(), (Ints{1, 1, 2}));
  EXPECT_TRUE(are_near(values.read(), {9, -4, -7}));
}

}  // namespace
}  // namespace corbel::test
