// Regular matrices of the kinds on which static pivoting goes wrong.
#include <cmath>

#include "solver/fixture.hpp"

namespace corbel::test {
namespace {

TEST(HardMatrices, RandomWithADiagonalOfZeroOrAHundredth) {
  for (const double diagonal : {0.0, 0.01}) {
    for (int seed = 0; seed < effort(1, 10, 100); ++seed) {
      const Pattern pattern = random_pattern(100, 12, seed, false);
      const auto a =
          changed(random_matrix<double>(pattern, Symmetry::general, Diagonal::zero, seed),
                  [&](Index i, Index j, double& value) { value += i == j ? diagonal : 0; });
      SparseSolver solver(a, tested());
      expect_solves(solver, a, random_vector<double>(100, seed));
    }
  }
}

TEST(HardMatrices, HermitianWithAZeroDiagonal) {
  const auto a =
      random_matrix<Complex>(random_pattern(120, 10, 1), Symmetry::hermitian, Diagonal::zero, 1);
  SparseSolver solver(a, tested());
  EXPECT_EQ(solver.report().kind, Kind::hermitian);
  expect_solves(solver, a, random_vector<Complex>(120, 1));
  EXPECT_EQ(solver.inertia(), dense_inertia(to_dense(a)));
}

/// Δ³u = f as three second-order equations: [0 0 K; 0 K -M; K -M 0], with M the mass matrix.
TEST(HardMatrices, MixedTriharmonicEquation) {
  const Index side = effort(7, 40, 150);
  const Index m = side * side;
  const double mass = 1.0 / m;
  std::vector<Triplet<double>> entries;
  changed(laplacian(side, side, 20 * mass, 1), [&](Index i, Index j, double value) {
    entries.insert(entries.end(),
                   {{i, 2 * m + j, value}, {m + i, m + j, value}, {2 * m + i, j, value}});
    if (i == j)
      entries.insert(entries.end(), {{m + i, 2 * m + i, -mass}, {2 * m + i, m + i, -mass}});
  });
  const auto a = from_triplets(3 * m, std::move(entries));
  SparseSolver solver(a, tested());
  expect_solves(solver, a, random_vector<double>(a.rows, 1));
  EXPECT_EQ(solver.inertia(), (Inertia{Offset{2} * m, m, 0}));
}

TEST(HardMatrices, KktSequenceUnderOneAnalysis) {
  const Index unknowns = effort(60, 600, 3000);
  const Index constraints = unknowns / 3;
  const auto first = random_saddle_point<double>(unknowns, constraints, Symmetry::symmetric, 1);
  SparseSolver solver(first, tested());
  for (int spread = 0; spread <= 12; spread += 2) {
    SCOPED_TRACE(spread);
    Random random(3);
    const auto a = changed(first, [&](Index i, Index j, double& value) {
      if (i < unknowns && j < unknowns)
        value = i == j ? std::pow(10, spread * random.uniform()) : 0;
    });
    solver.refactor(a.values);
    expect_solves(solver, a, random_vector<double>(a.rows, spread));
    EXPECT_EQ(solver.inertia(), (Inertia{unknowns, constraints, 0}));
  }
}

TEST(HardMatrices, PenaltyRows) {
  const Index side = effort(9, 40, 200);
  for (const Kind kind : {Kind::automatic, Kind::symmetric, Kind::general}) {
    const auto a = changed(laplacian(side, side, 0), [&](Index i, Index j, double& value) {
      if (i == j && i < side) value = 1e30;
    });
    // The boundary is held at 3 and there is no source, so the solution is 3 everywhere.
    std::vector<double> b(a.rows);
    std::fill_n(b.begin(), side, 3e30);
    SparseSolver solver(a, tested(kind));
    const std::vector<double> x = expect_solves(solver, a, b);
    EXPECT_LE(relative_difference(x, std::vector<double>(a.rows, 3)), 1e-10);
    EXPECT_TRUE(solver.report().warnings.empty());
  }
}

TEST(HardMatrices, BadlyScaledIsNotSingular) {
  constexpr Index n = 90;
  Random random(1);
  std::vector<double> scales(Offset{2} * n);
  for (double& scale : scales) scale = std::pow(10, 100 * random.uniform());
  const auto plain = random_general<double>(n, 2);
  const auto a =
      changed(plain, [&](Index i, Index j, double& value) { value *= scales[i] * scales[n + j]; });
  const DenseMatrix<double> plain_b = random_dense<double>(n, 1, 3);
  std::vector<double> b = plain_b.values;
  for (Index i = 0; i < n; ++i) b[i] *= scales[i];

  SparseSolver solver(a, tested());
  std::vector<double> x = expect_solves(solver, a, b);
  EXPECT_EQ(solver.report().rank_deficiency, 0);
  for (Index i = 0; i < n; ++i) x[i] *= scales[n + i];
  EXPECT_LE(relative_difference(x, dense_solve(to_dense(plain), plain_b).values), 1e-9);
}

TEST(HardMatrices, IllConditionedIsNotSingular) {
  const auto a = laplacian(12, 12, 1e-13);
  SparseSolver solver(a, tested());
  expect_solves(solver, a, std::vector<double>(a.rows, 1));
  EXPECT_EQ(solver.report().rank_deficiency, 0);
  EXPECT_TRUE(mentions(solver.report().warnings, "few correct digits"));
  EXPECT_EQ(solver.inertia(), (Inertia{a.rows, 0, 0}));
}

/// Wilkinson's matrix is well conditioned, but partial pivoting doubles its last column each step.
/// Partial pivoting doubles its last column at each step, but its condition is only n.
SparseMatrix<double> wilkinson(Index n) {
  std::vector<Triplet<double>> entries;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) entries.push_back({i, j, -1});
    entries.push_back({i, i, 1});
    if (i < n - 1) entries.push_back({i, n - 1, 1});
  }
  return from_triplets(n, std::move(entries));
}

TEST(HardMatrices, ExponentialGrowthOfPartialPivoting) {
  constexpr Index n = 150;
  const auto a = wilkinson(n);
  Options options = tested();
  for (Index i = 0; i < n; ++i) options.permutation.push_back(i);
  SparseSolver solver(a, options);
  expect_solves(solver, a, random_vector<double>(n, 1));
  EXPECT_EQ(solver.report().rank_deficiency, 0);
  EXPECT_EQ(solver.log_determinant().sign, 1);
  EXPECT_NEAR(solver.log_determinant().log_magnitude, (n - 1) * std::log(2.0), 1e-9);
}

TEST(HardMatrices, GrowthDoesNotSpoilWhatNoCheckCovers) {
  for (const Index n : {60, 110, 130, 160, 200}) {
    for (const bool is_in_order : {false, true}) {
      SCOPED_TRACE(n);
      const auto a = wilkinson(n);
      Options options = tested();
      for (Index i = 0; is_in_order && i < n; ++i) options.permutation.push_back(i);
      SparseSolver solver(a, options);
      EXPECT_EQ(solver.report().rank_deficiency, 0);
      EXPECT_NEAR(solver.condition_estimate(), n, 0.5 * n);
      options.check = false;
      const std::vector<double> b = random_vector<double>(n, 1);
      EXPECT_LE(backward_error(a, b, SparseSolver(a, options).solve(b)), 1e-10);
    }
  }
}

TEST(HardMatrices, AnswersThatCannotBeHadAreErrors) {
  const auto a = laplacian(6, 6, 1, 1);
  Options options = tested();
  options.tolerance = 1e-25;
  SparseSolver exacting(a, options);
  std::vector<double> b = random_vector<double>(a.rows, 1);
  EXPECT_TRUE(fails(Status::accuracy_not_reached, {"cannot meet"}, [&] { b = exacting.solve(b); }));

  SparseSolver tiny(from_triplets<double>(1, {{0, 0, 1e-300}}), tested());
  EXPECT_TRUE(fails(Status::accuracy_not_reached, {"overflows"},
                    [&] { b = tiny.solve(std::vector{1e300}); }));
}

}  // namespace
}  // namespace corbel::test
