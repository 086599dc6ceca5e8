// What open-source clients of cuDSS rely on, and what numerical trouble looks like to them.
#include <cmath>
#include <cstdlib>

#include "client.hpp"

namespace corbel::test {
namespace {

const Csr saddle = from_rows({{2, 0, 1, 1}, {0, 3, 1, -2}, {1, 1, 0, 0}, {1, -2, 0, 0}});
const Csr singular = from_rows({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}});

TEST(Mfem, EntriesOutsideTheViewAreIgnored) {
  const Csr a = grid(3);
  for (const auto view : {CUDSS_MVIEW_UPPER, CUDSS_MVIEW_LOWER}) {
    System system(a, CUDSS_MTYPE_SPD, view);
    Reals values = a.values;
    for (int i = 0; i < a.n(); ++i) {
      for (int p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
        if (view == CUDSS_MVIEW_UPPER ? a.indices[p] < i : a.indices[p] > i) values[p] = NAN;
      }
    }
    system.values.assign(values);
    EXPECT_TRUE(Client().solves(system));
  }
}

TEST(Mfem, TheViewOfAGeneralMatrixIsIgnored) {
  EXPECT_TRUE(Client().solves(System(grid(3, 4, 0.5), CUDSS_MTYPE_GENERAL, CUDSS_MVIEW_UPPER)));
}

TEST(Mfem, DenseValuesComeLateAndTheMatrixGoesEarly) {
  System system(grid(3), CUDSS_MTYPE_SYMMETRIC, CUDSS_MVIEW_UPPER);
  Client client;
  cudssMatrixSetValues(system.x, nullptr);
  cudssMatrixSetValues(system.b, nullptr);
  ASSERT_TRUE(client.runs(prepare, system));
  system.offsets = system.indices = Array<int>();
  system.values = Array<double>();
  cudssMatrixSetValues(system.x, system.solution.data());
  cudssMatrixSetValues(system.b, system.right_side.data());
  ASSERT_TRUE(client.runs(CUDSS_PHASE_SOLVE, system));
  EXPECT_TRUE(system.is_solved());
}

TEST(Mfem, ADistributionMeansNothingWithoutACommunicator) {
  const System system(grid(3));
  for (const Matrix& matrix : {system.a, system.x, system.b}) {
    ASSERT_TRUE(succeeds(cudssMatrixSetDistributionRow1d(matrix, 0, 0)));
  }
  EXPECT_TRUE(Client().solves(system));
}

TEST(Qoco, OperandsAreNotYetObjectsAtTheAnalysis) {
  const System system(saddle, CUDSS_MTYPE_SYMMETRIC, CUDSS_MVIEW_UPPER);
  Client client;
  char junk = 0;
  auto* unset = reinterpret_cast<cudssMatrix_t>(&junk);
  ASSERT_TRUE(succeeds(client.execute(CUDSS_PHASE_ANALYSIS, system.a, unset, unset)));
  ASSERT_TRUE(client.runs(finish, system));
  EXPECT_TRUE(system.is_solved());
}

TEST(Ceres, ValuesAtTheAnalysisAreNotTrusted) {
  for (const auto type : {CUDSS_MTYPE_SPD, CUDSS_MTYPE_SYMMETRIC, CUDSS_MTYPE_GENERAL}) {
    const Csr a = type == CUDSS_MTYPE_SPD ? grid(3) : saddle;
    const int count = a.offsets.back();
    for (const Reals& junk :
         {Reals(count, NAN), Reals(count, 0), Reals(count, 1), counting(count)}) {
      System system(a, type);
      Client client;
      system.values.assign(junk);
      ASSERT_TRUE(client.runs(CUDSS_PHASE_ANALYSIS, system));
      system.load(a);
      ASSERT_TRUE(client.runs(finish, system));
      EXPECT_TRUE(system.is_solved());
      EXPECT_EQ(client.info(), 0);
    }
  }
}

TEST(Ceres, InfoAsksForMoreDampingUntilTheNextFactorization) {
  System system(grid(3, 1.5), CUDSS_MTYPE_SPD, CUDSS_MVIEW_LOWER);
  Client client;
  ASSERT_TRUE(client.runs(prepare, system));
  EXPECT_GT(client.info(), 0);
  ASSERT_TRUE(client.runs(CUDSS_PHASE_SOLVE, system));
  EXPECT_GT(client.info(), 0);
  EXPECT_TRUE(system.is_solved());

  system.load(grid(3, 5));
  ASSERT_TRUE(client.runs(finish, system));
  EXPECT_EQ(client.info(), 0);
  EXPECT_TRUE(system.is_solved());
}

TEST(Ceres, InfoIsThePlaceOfTheFirstBadMinor) {
  System system(from_rows({{2, 1, 0, 0}, {1, 2, 1, 0}, {0, 1, 0.5, 1}, {0, 0, 1, 9}}),
                CUDSS_MTYPE_SPD);
  Client client;
  client.set(CUDSS_CONFIG_REORDERING_ALG, CUDSS_REORDERING_ALG_NONE);
  ASSERT_TRUE(client.runs(prepare, system));
  EXPECT_EQ(client.info(), 3);
  client.set(CUDSS_DATA_INFO, {0});
  EXPECT_EQ(client.info(), 0);
}

TEST(Ceres, TheStreamMayChangeBetweenPhases) {
  const Stream first, second;
  System system(grid(3), CUDSS_MTYPE_SPD);
  Client client;
  ASSERT_TRUE(succeeds(cudssSetStream(client.handle, first)));
  ASSERT_TRUE(client.runs(prepare, system));
  ASSERT_TRUE(succeeds(cudssSetStream(client.handle, second)));
  ASSERT_TRUE(client.runs(CUDSS_PHASE_SOLVE, system));
  EXPECT_TRUE(system.is_solved());
}

TEST(Ginkgo, OperandsAreNullUntilTheSolveAndEachFactorizationHasANewMatrix) {
  System system(grid(3, 4, 0.5));
  Client client;
  ASSERT_TRUE(succeeds(client.execute(prepare, system.a, nullptr, nullptr)));
  const Csr next = grid(3, 6, -2);
  const Array<double> values(next.values);
  system.a = system.describe(values.data());
  ASSERT_TRUE(succeeds(client.execute(CUDSS_PHASE_REFACTORIZATION, system.a, nullptr, nullptr)));
  system.right_side.assign(next.times(counting(9)));
  ASSERT_TRUE(client.runs(CUDSS_PHASE_SOLVE, system));
  EXPECT_TRUE(system.is_solved());
}

TEST(Scs, ReadsTheInertiaAndRefactors) {
  System system(saddle, CUDSS_MTYPE_SYMMETRIC, CUDSS_MVIEW_LOWER);
  Client client;
  ASSERT_TRUE(client.solves(system));
  EXPECT_EQ(client.get(CUDSS_DATA_INERTIA), (Ints{2, 2}));
  Csr next = saddle;
  next.values[0] = 7;
  system.load(next);
  ASSERT_TRUE(succeeds(cudssMatrixSetCsrPointers(system.a, system.offsets.data(), nullptr,
                                                 system.indices.data(), system.values.data())));
  ASSERT_TRUE(client.runs(CUDSS_PHASE_REFACTORIZATION | CUDSS_PHASE_SOLVE, system));
  EXPECT_TRUE(system.is_solved());
}

TEST(Trouble, ASingularMatrixSetsInfoAndAConsistentSystemIsStillSolved) {
  System system(singular, CUDSS_MTYPE_SYMMETRIC);
  Client client;
  ASSERT_TRUE(client.runs(all_phases, system));
  EXPECT_GT(client.info(), 0);
  EXPECT_TRUE(are_near(singular.times(system.solution.read()), system.right_side.read()));
  EXPECT_EQ(client.get(CUDSS_DATA_INERTIA), (Ints{2, 0}));

  system.right_side.assign({1, 1, 1});
  ASSERT_TRUE(client.runs(finish, system));
  EXPECT_GT(client.info(), 0);
  EXPECT_NE(last_error().find("singular"), std::string::npos) << last_error();
}

TEST(Trouble, UnusableNumbersGiveNanAndNotTheLastAnswer) {
  const Csr a = grid(3);
  Csr infinite = a;
  infinite.values[2] = INFINITY;
  System system(a, CUDSS_MTYPE_SYMMETRIC);
  Client client;
  const auto gives_nan = [&] {
    return client.runs(finish, system) && client.info() > 0 &&
           std::isnan(system.solution.read()[0]);
  };
  ASSERT_TRUE(client.solves(system));
  system.values.assign(infinite.values);
  EXPECT_TRUE(gives_nan());
  system.load(a);
  system.right_side.assign({NAN});
  EXPECT_TRUE(gives_nan());
  system.load(a);
  ASSERT_TRUE(client.runs(finish, system));
  EXPECT_EQ(client.info(), 0);
  EXPECT_TRUE(system.is_solved());
}

TEST(Trouble, AFullMatrixThatBeliesItsTypeIsNotSolvedAsAnother) {
  const System system(grid(3, 4, 0.5), CUDSS_MTYPE_SYMMETRIC);
  Client client;
  ASSERT_TRUE(client.runs(all_phases, system));
  EXPECT_GT(client.info(), 0);
  EXPECT_TRUE(std::isnan(system.solution.read()[0]));
}

TEST(Trouble, CanBeMadeAnError) {
  const ScopedVariable strict("CORBEL_CUDSS_ON_TROUBLE", "error");
  Client client;
  EXPECT_TRUE(is_refused(client.execute(prepare, System(grid(3, 1.5), CUDSS_MTYPE_SPD)),
                         CUDSS_STATUS_EXECUTION_FAILED, "positive definite"));
  EXPECT_GT(client.info(), 0);
  EXPECT_TRUE(client.solves(System(grid(3), CUDSS_MTYPE_SPD)));
}

[[noreturn]] void meet_trouble_twice(const char* choice) {
  const ScopedVariable variable("CORBEL_CUDSS_ON_TROUBLE", choice);
  const System system(singular);
  std::_Exit(Client().runs(all_phases, system) && Client().runs(all_phases, system) ? 0 : 1);
}

TEST(TroubleDeathTest, IsToldOnStandardErrorOnce) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(meet_trouble_twice(""), testing::ExitedWithCode(0),
              "^corbel[^\n]*singular[^\n]*\n[^\n]*CUDSS_DATA_INFO[^\n]*\n$");
  EXPECT_EXIT(meet_trouble_twice("quiet"), testing::ExitedWithCode(0), "^$");
}

}  // namespace
}  // namespace corbel::test
