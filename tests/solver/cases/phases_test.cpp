// Analysis, factorization and refactorization as separate calls, and the options that steer them.
#include <cmath>
#include <thread>

#include "solver/fixture.hpp"

namespace corbel::test {
namespace {

template <class T>
Kind detected(const SparseMatrix<T>& a) {
  return SparseSolver(a, tested()).report().kind;
}

TEST(Phases, TheKindIsDetected) {
  EXPECT_EQ(detected(random_spd<double>(20, 1)), Kind::spd);
  EXPECT_EQ(detected(random_spd<Complex>(20, 1)), Kind::spd);
  EXPECT_EQ(detected(random_general<Complex>(20, 1)), Kind::general);
  EXPECT_EQ(detected(random_saddle_point<Complex>(9, 4, Symmetry::symmetric, 1)), Kind::symmetric);
  EXPECT_EQ(detected(random_saddle_point<Complex>(9, 4, Symmetry::hermitian, 1)), Kind::hermitian);
  // Only Cholesky can tell that this one is indefinite.
  EXPECT_EQ(detected(laplacian(6, 6, -0.1)), Kind::symmetric);
  const auto rounded = changed(laplacian(6, 6, 1), [](Index i, Index j, double& value) {
    if (i < j) value = std::nextafter(value, 0);
  });
  EXPECT_EQ(detected(rounded), Kind::spd);
}

TEST(Phases, OneLateEntryBreaksTheSymmetry) {
  const auto kind_with = [](Index row, Index column, Complex factor) {
    const auto a =
        random_matrix<Complex>(grid_pattern(200, 1), Symmetry::hermitian, Diagonal::positive, 1);
    SparseSolver<Complex> solver(tested());
    solver.analyse(changed(a, [&](Index i, Index j, Complex& value) {
      if (i == row && j == column) value *= factor;
    }));
    return solver.report().kind;
  };
  EXPECT_EQ(kind_with(150, 151, 1), Kind::spd);
  EXPECT_EQ(kind_with(150, 151, -1), Kind::general);
  EXPECT_EQ(kind_with(151, 150, 0), Kind::general);
  EXPECT_EQ(kind_with(199, 199, {1, 1e-9}), Kind::general);
}

TEST(Phases, ADetectedKindFollowsNewValues) {
  const Pattern pattern = random_pattern(50, 5, 1);
  const auto definite = random_matrix<double>(pattern, Symmetry::symmetric, Diagonal::positive, 1);
  const auto indefinite = random_matrix<double>(pattern, Symmetry::symmetric, Diagonal::random, 2);
  const auto general = random_matrix<double>(pattern, Symmetry::general, Diagonal::random, 3);
  SparseSolver solver(definite, tested());
  EXPECT_EQ(solver.report().inertia, (Inertia{50, 0, 0}));
  solver.refactor(indefinite.values);
  expect_solves(solver, indefinite);
  EXPECT_EQ(solver.inertia(), dense_inertia(to_dense(indefinite)));
  solver.refactor(general.values);
  EXPECT_EQ(solver.report().kind, Kind::general);
  EXPECT_FALSE(solver.report().inertia);
  expect_solves(solver, general);
}

TEST(Phases, AnalysisNeedsNoValues) {
  for (const auto& a : {random_spd<double>(60, 1), random_general<double>(60, 2),
                        random_saddle_point<double>(40, 20, Symmetry::general, 3),
                        random_saddle_point<double>(40, 20, Symmetry::symmetric, 4)}) {
    SparseSolver<double> solver(tested());
    solver.analyse({view_of(a).pattern});
    EXPECT_GE(solver.report().factor_nonzeros, a.rows);
    solver.factor(a.values);
    const std::vector<double> b = random_vector<double>(a.rows, 1);
    EXPECT_EQ(expect_solves(solver, a, b), SparseSolver(a, tested()).solve(b));
  }
}

TEST(Phases, PlaceholdersInTheAnalysisDoNoHarm) {
  const auto a = random_spd<double>(60, 1);
  SparseSolver<double> solver(tested());
  solver.analyse(changed(a, [](Index, Index, double& value) { value = 0; }));
  solver.factor(a.values);
  EXPECT_EQ(solver.report().kind, Kind::spd);
  expect_solves(solver, a);
}

TEST(Phases, TheSolverKeepsItsOwnCopyAndCanMove) {
  const auto a = random_general<double>(40, 1);
  SparseSolver first(SparseMatrix<double>(a), tested());
  SparseSolver<double> second;
  second = std::move(first);
  expect_solves(second, a);
  const auto other = random_spd<double>(25, 2);
  second.analyse(other);
  second.factor(other.values);
  expect_solves(second, other);
}

TEST(Phases, MemoryIsPredicted) {
  const Index side = effort(30, 150, 500);
  const auto a = laplacian(side, side, 1);
  SparseSolver solver(a, tested());
  expect_solves(solver, a);
  const auto predicted = static_cast<double>(solver.report().predicted_bytes);
  EXPECT_NEAR(static_cast<double>(solver.report().peak_bytes), predicted, 0.3 * predicted);
}

TEST(Phases, ProgressIsAnnounced) {
  std::vector<std::string> steps;
  Options options = tested();
  options.progress = [&](std::string_view step) { steps.emplace_back(step); };
  const SparseSolver solver(laplacian(5, 5, 1), options);
  EXPECT_EQ(steps, (std::vector<std::string>{"analysis", "factorization"}));
}

TEST(Phases, MixedPrecisionFallsBackAndRemembers) {
  const auto easy = laplacian(12, 12, 0.1, 1);
  const auto hard = laplacian(12, 12, 1e-11, 1);
  const std::vector<double> b = random_vector<double>(easy.rows, 1);
  Options options = tested();
  options.precision = Precision::mixed;
  SparseSolver solver(easy, options);
  expect_solves(solver, easy, b);
  EXPECT_EQ(solver.report().precision, Precision::mixed);
  EXPECT_GT(solver.report().refinement_steps, 0);

  solver.refactor(hard.values);
  expect_solves(solver, hard, b);
  EXPECT_EQ(solver.report().precision, Precision::full);
  EXPECT_EQ(solver.report().kind, Kind::spd);
  EXPECT_TRUE(mentions(solver.report().steps, "double-precision"));
  solver.refactor(easy.values);
  EXPECT_EQ(solver.report().precision, Precision::full);
  solver.factor(easy.values);
  EXPECT_EQ(solver.report().precision, Precision::mixed);
  EXPECT_NEAR(solver.log_determinant().log_magnitude,
              dense_determinant(to_dense(easy)).log_magnitude, 1e-10);
}

TEST(Phases, MixedPrecisionReachesBeyondTheRangeOfFloat) {
  const auto a =
      changed(random_general<Complex>(50, 1), [](Index, Index, Complex& value) { value *= 1e200; });
  Options options = tested();
  options.precision = Precision::mixed;
  SparseSolver solver(a, options);
  expect_solves(solver, a, random_vector<Complex>(50, 1));
  EXPECT_EQ(solver.report().precision, Precision::mixed);
}

TEST(Phases, RegularizationReplacesTheMatrix) {
  // The two constraints are the same, and their diagonal entries are not stored.
  std::vector<Triplet<double>> entries{{0, 0, 2}, {0, 1, 1}, {1, 0, 1}, {0, 2, 1}, {2, 0, 1}};
  Options options = tested();
  options.regularization = {{0, -1, -1}, 1e-6};
  SparseSolver solver(from_triplets(3, entries), options);
  entries.insert(entries.end(), {{1, 1, -1e-6}, {2, 2, -1e-6}});
  expect_solves(solver, from_triplets(3, entries), {1.0, 2.0, 3.0});
  EXPECT_EQ(solver.inertia(), (Inertia{1, 2, 0}));
}

TEST(Phases, UncheckedSolvesServeShiftAndInvert) {
  const auto a = laplacian(9, 9, 0, 1);
  Options options = tested();
  options.check = false;
  SparseSolver solver(
      changed(a, [](Index i, Index j, double& value) { value -= i == j ? 1e-14 : 0; }), options);
  std::vector<double> x = solver.solve(random_vector<double>(a.rows, 1));
  EXPECT_TRUE(std::isnan(solver.report().backward_error));
  EXPECT_GT(std::abs(x[0]), 1e10);
  EXPECT_LE(relative_difference(x, std::vector<double>(a.rows, x[0])), 1e-8);
}

TEST(Phases, SolversOnSeveralThreadsGiveTheSameBits) {
  const Index unknowns = effort(60, 900, 4000);
  const auto a = random_saddle_point<double>(unknowns, unknowns / 2, Symmetry::symmetric, 1);
  const std::vector<double> b = random_vector<double>(a.rows, 1);
  Options options = tested();
  options.threads = 2;
  SparseSolver alone(a, options);
  const std::vector<double> expected = expect_solves(alone, a, b);

  std::vector<std::vector<double>> answers(4);
  {
    std::vector<std::jthread> threads;
    for (std::vector<double>& answer : answers) {
      threads.emplace_back([&] { answer = SparseSolver(a, options).solve(b); });
    }
  }
  for (const std::vector<double>& answer : answers) EXPECT_EQ(answer, expected);
}

}  // namespace
}  // namespace corbel::test
