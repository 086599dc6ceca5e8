// Singular matrices: the rank and inertia, consistent systems, and systems with no solution.
#include <cmath>
#include <numeric>

#include "solver/fixture.hpp"

namespace corbel::test {
namespace {

template <class T>
testing::AssertionResult has_no_solution(SparseSolver<T>& solver, const std::vector<T>& b) {
  return fails(Status::singular, {"not in its range"}, [&] { static_cast<void>(solver.solve(b)); });
}

void expect_singular(SparseSolver<double>& solver, const SparseMatrix<double>& a,
                     Index deficiency) {
  EXPECT_EQ(solver.report().rank_deficiency, deficiency);
  EXPECT_TRUE(has_no_solution(solver, random_vector<double>(a.rows, 1)));
  for (const Operation operation : {Operation::none, Operation::transpose}) {
    const std::vector<double> x =
        expect_solves(solver, a, consistent_vector(a, operation), operation);
    EXPECT_LT(std::abs(std::ranges::max(x, {}, [](double v) { return std::abs(v); })), 1e4);
  }
  EXPECT_TRUE(mentions(solver.report().warnings, "consistent"));
  EXPECT_EQ(solver.log_determinant().sign, 0);
  EXPECT_TRUE(std::isinf(solver.condition_estimate()));
}

TEST(Singular, FloatingLaplacians) {
  const Index side = effort(7, 120, 700);
  for (const auto& a : {laplacian(side, side, 0), laplacian(side, side, 0, 1),
                        laplacian(side * side, 1, 0), laplacian(side * side, 1, 0, 1)}) {
    for (const Kind kind : {Kind::automatic, Kind::general}) {
      SparseSolver solver(a, tested(kind));
      expect_singular(solver, a, 1);
      if (kind == Kind::automatic) {
        EXPECT_EQ(solver.report().inertia, (Inertia{a.rows - 1, 0, 1}));
      }
    }
  }
}

/// Refinement converges for these, since the shift is larger than the errors of the factors.
TEST(Singular, ShiftsAtTheLevelOfRounding) {
  const Index side = effort(9, 60, 200);
  for (const double shift : {-1e-15, 1e-15}) {
    const auto a = laplacian(side, side, shift);
    SparseSolver solver(a, tested());
    EXPECT_EQ(solver.report().inertia, (Inertia{a.rows - 1, 0, 1}));
    EXPECT_TRUE(has_no_solution(solver, random_vector<double>(a.rows, 1)));
  }
}

TEST(Singular, ManyFloatingParts) {
  const Index parts = effort(3, 12, 40);
  std::vector<Triplet<double>> entries;
  Index n = 0;
  for (Index part = 1; part <= parts; ++part) {
    const auto block = laplacian(4 * part, 3 * part, 0, part);
    changed(block, [&](Index i, Index j, double value) {
      entries.push_back({n + i, n + j, part % 2 == 0 ? value : -value});
    });
    n += static_cast<Index>(block.rows);
  }
  const auto a = from_triplets(n, std::move(entries));
  SparseSolver solver(a, tested());
  expect_singular(solver, a, parts);
}

TEST(Singular, EmptyRowsAndTheZeroMatrix) {
  const auto gaps = from_triplets<double>(4, {{0, 1, 2}, {2, 1, 1}, {2, 3, 5}});
  SparseSolver solver(gaps, tested());
  expect_singular(solver, gaps, 2);

  const auto zero = from_triplets<double>(3, {});
  SparseSolver nothing(zero, tested());
  expect_singular(nothing, zero, 3);
  EXPECT_EQ(nothing.inertia(), (Inertia{0, 0, 3}));
}

TEST(Singular, ASlightInconsistencyIsStillAnError) {
  const auto a = laplacian(12, 12, 0, 1);
  SparseSolver solver(a, tested());
  for (const double offset : {1e-3, 1e-7, 1e-10}) {
    std::vector<double> b = consistent_vector(a);
    for (double& entry : b) entry += offset;
    EXPECT_TRUE(has_no_solution(solver, b)) << offset;
  }
}

/// The last unknown makes the backward error of every other row tiny, in both scalings.
TEST(Singular, AHugeUnknownDoesNotExcuseOtherEquations) {
  const auto floating = laplacian(5, 5, 0);
  auto a = floating;
  a.columns = ++a.rows;
  a.indices.push_back(static_cast<Index>(floating.rows));
  a.values.push_back(1e-40);
  a.offsets.push_back(std::ssize(a.values));
  SparseSolver solver(a, tested());
  EXPECT_TRUE(has_no_solution(solver, std::vector<double>(a.rows, 1)));
  std::vector<double> b = consistent_vector(floating);
  b.push_back(1);
  expect_solves(solver, a, b);
}

TEST(Singular, IsFoundAndForgottenAcrossRefactorizations) {
  const auto regular = laplacian(12, 12, 1e-10, 1);
  const auto singular = laplacian(12, 12, 0, 1);
  SparseSolver solver(regular, tested());
  solver.refactor(singular.values);
  expect_singular(solver, singular, 1);
  solver.refactor(regular.values);
  EXPECT_EQ(solver.report().rank_deficiency, 0);
  EXPECT_TRUE(solver.report().warnings.empty());
  expect_solves(solver, regular, random_vector<double>(regular.rows, 1));
}

/// In its natural order this matrix has no small pivot, and yet an eigenvalue near 4⁻ⁿ.
TEST(Singular, ANullVectorThatNoPivotReveals) {
  constexpr Index n = 70;
  std::vector<Triplet<double>> entries;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      // L Lᵀ, where L has ones on its diagonal and -1 below.
      entries.push_back({i, j, std::min(i, j) + (i == j ? 1.0 : -1.0)});
    }
  }
  const auto a = from_triplets(n, std::move(entries));
  Options options = tested();
  options.permutation.resize(n);
  std::iota(options.permutation.begin(), options.permutation.end(), 0);
  SparseSolver solver(a, options);
  EXPECT_TRUE(has_no_solution(solver, random_vector<double>(n, 1)));
  EXPECT_EQ(solver.inertia(), (Inertia{n - 1, 0, 1}));
}

TEST(Singular, TheThresholdCanBeSet) {
  const auto a = laplacian(12, 12, 1e-10);
  Options options = tested();
  options.singularity_threshold = 1e-8;
  SparseSolver strict(a, options);
  EXPECT_EQ(strict.report().inertia, (Inertia{a.rows - 1, 0, 1}));
  EXPECT_TRUE(has_no_solution(strict, std::vector<double>(a.rows, 1)));

  options.singularity_threshold = 0;
  const auto nearly =
      from_triplets<double>(2, {{0, 0, 1}, {0, 1, 1}, {1, 0, 1}, {1, 1, 1 + 0x1p-52}});
  SparseSolver lenient(nearly, options);
  EXPECT_EQ(lenient.report().rank_deficiency, 0);
  expect_solves(lenient, nearly, {0.0, 1.0});
}

TEST(Singular, ADeclaredDefiniteMatrixNamesTheFailingRow) {
  const auto a = laplacian(9, 9, 1);
  const auto spoilt = changed(a, [](Index i, Index j, double& value) {
    if (i == 41 && j == 41) value = -1;
  });
  SparseSolver solver(a, tested(Kind::spd));
  EXPECT_TRUE(
      fails(Status::not_positive_definite, {"row 41 "}, [&] { solver.refactor(spoilt.values); }));
  EXPECT_TRUE(fails(Status::not_positive_definite, {"singular"},
                    [&] { solver.refactor(laplacian(9, 9, 0).values); }));
  solver.refactor(a.values);
  expect_solves(solver, a);
}

}  // namespace
}  // namespace corbel::test
