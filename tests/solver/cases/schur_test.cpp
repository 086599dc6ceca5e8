// The Schur complement and its partial solves, against dense LAPACK.
#include "solver/specimens.hpp"

namespace corbel::test {
namespace {

template <Scalar T>
DenseMatrix<T> expected_schur(const SparseMatrix<T>& a, const std::vector<Index>& border) {
  std::vector<Index> order;
  for (Index i = 0; i < a.rows; ++i) {
    if (std::ranges::count(border, i) == 0) order.push_back(i);
  }
  order.insert(order.end(), border.begin(), border.end());
  return dense_schur_complement(permuted(a, order, order), static_cast<Index>(border.size()));
}

template <Scalar T>
DenseMatrix<T> schur_of(SparseSolver<T>& solver, Offset q) {
  DenseMatrix<T> s{q, q, std::vector<T>(q * q)};
  solver.schur_complement(s.view());
  return s;
}

Options with_rows(std::vector<Index> rows, Options options = tested()) {
  options.schur_rows = std::move(rows);
  return options;
}

template <Scalar T>
void expect_schur(SparseSolver<T>& solver, const SparseMatrix<T>& a,
                  const std::vector<Index>& border, double accuracy = 1e-10) {
  const DenseMatrix<T> s = schur_of(solver, std::ssize(border));
  EXPECT_LE(relative_difference(s.values, expected_schur(a, border).values), accuracy);
  EXPECT_LE(solver.report().schur_error, accuracy);
  EXPECT_EQ(to_dense(solver.sparse_schur_complement()).values, s.values);
}

template <Scalar T>
void expect_partial_solves(SparseSolver<T>& solver, const SparseMatrix<T>& a, Offset q,
                           Operation operation, Offset columns) {
  const DenseMatrix<T> b = random_dense<T>(a.rows, columns, 1);
  DenseMatrix<T> g = random_dense<T>(q, columns, 2);
  solver.condense(b.view(), g.view(), operation);
  const DenseMatrix<T> x2 = dense_solve(schur_of(solver, q), g, operation);
  DenseMatrix<T> x = b;
  solver.expand(x.view(), x2.view(), x.view(), operation);
  EXPECT_LE(solver.report().backward_error, 1e-14);
  EXPECT_LE(relative_difference(x.values, dense_solve(to_dense(a), b, operation).values), 1e-9);
}

template <Scalar T>
void expect_every_kind() {
  const Index n = effort(60, 200, 600);
  for (const auto& [name, a, options] : specimens<T>(n)) {
    SCOPED_TRACE(name);
    // Without a diagonal, taking many rows away would leave others empty.
    const bool is_hollow = to_dense(a).values[0] == T(0);
    const Options chosen =
        with_rows(scattered_rows(n, is_hollow ? 4 : effort(9, 70, 150)), options);
    SparseSolver solver(a, chosen);
    expect_schur(solver, a, chosen.schur_rows);
    for (const Operation operation : operations) {
      expect_partial_solves(solver, a, std::ssize(chosen.schur_rows), operation, 2);
    }
  }
}

TEST(Schur, OfEveryRealKind) { expect_every_kind<double>(); }
TEST(Schur, OfEveryComplexKind) { expect_every_kind<Complex>(); }

TEST(Schur, InSinglePrecision) {
  const auto a = random_spd<float>(60, 1);
  SparseSolver solver(a, with_rows({5, 0, 59}));
  expect_schur(solver, a, {5, 0, 59}, 1e-5);
}

TEST(Schur, CombinesWithMatchingMixedPrecisionAndRefactoring) {
  // A saddle point lies outside the border, and its rows are scaled over 24 orders of magnitude.
  const auto plain = random_saddle_point<double>(40, 12, Symmetry::general, 1);
  Options options = with_rows({2, 0, 1});
  options.precision = Precision::mixed;
  SparseSolver<double> solver(options);
  solver.analyse({view_of(plain).pattern});
  for (const double weight : {1, 2, 3}) {
    const auto a =
        changed(plain, [&](Index i, Index j, double& value) { value *= i == j ? weight : 1; });
    const auto scaled = changed(a, [](Index i, Index /*j*/, double& value) {
      value *= std::pow(10.0, i < 3 ? 0 : i * 6 % 25 - 12);
    });
    solver.refactor(scaled.values);
    EXPECT_TRUE(mentions(solver.report().steps, "matching"));
    expect_schur(solver, a, options.schur_rows);
    expect_solves(solver, scaled);
  }
}

TEST(Schur, TakesManyRightHandSides) {
  const auto a = laplacian(6, 5, 1);
  SparseSolver solver(a, with_rows({7, 29}));
  expect_partial_solves(solver, a, 2, Operation::none, 35);
}

TEST(Schur, OfAllRowsIsTheMatrix) {
  const auto a = random_general<double>(6, 1);
  const std::vector<Index> all = scattered_rows(6, 6);
  SparseSolver solver(a, with_rows(all));
  EXPECT_EQ(schur_of(solver, 6).values, permuted(a, all, all).values);
  expect_partial_solves(solver, a, 6, Operation::transpose, 1);
}

TEST(Schur, HasAPatternAfterAnalysis) {
  // Rows 2, 5 and 8 cut a path into pieces, each of which joins only its two ends.
  const auto a = laplacian(11, 1, 1);
  SparseSolver<double> solver(with_rows({8, 2, 5}));
  solver.analyse({view_of(a).pattern});
  const SparseMatrix<double> pattern = solver.schur_pattern();
  EXPECT_EQ(pattern.offsets, (std::vector<std::int64_t>{0, 2, 4, 7}));
  EXPECT_EQ(pattern.indices, (std::vector<Index>{0, 2, 1, 2, 0, 1, 2}));
  const std::vector<Index> rows = solver.elimination_order().rows;
  EXPECT_EQ(std::vector(rows.end() - 3, rows.end()), (std::vector<Index>{8, 2, 5}));
}

TEST(Schur, OfASingularMatrixNeedsOnlyARegularInterior) {
  const auto a = laplacian(7, 7, 0, 1);
  SparseSolver solver(a, with_rows({0, 48}, tested(Kind::spd)));
  expect_schur(solver, a, {0, 48});

  SparseSolver detected(a, with_rows({0, 48}));
  expect_solves(detected, a);
  EXPECT_EQ(detected.report().rank_deficiency, 1);
  detected.refactor(laplacian(7, 7, 1).values);
  EXPECT_EQ(detected.report().rank_deficiency, 0);
}

TEST(Schur, ASingularInteriorIsAnErrorThatSparesWholeSolves) {
  // A floating grid, pinned by a constraint that is the Schur row.
  const Index n = effort(6, 20, 100);
  const auto grid = laplacian(n, n, 0, 1);
  std::vector<Triplet<double>> entries{{n * n, 3, 1}, {3, n * n, 1}};
  changed(grid, [&](Index i, Index j, double value) { entries.push_back({i, j, value}); });
  const auto a = from_triplets(n * n + 1, entries);
  for (const bool check : {true, false}) {
    Options options = with_rows({n * n});
    options.check = check;
    SparseSolver solver(a, options);
    EXPECT_TRUE(mentions(solver.report().warnings, "singular"));
    EXPECT_TRUE(fails(Status::singular, {"outside the Schur rows"}, [&] { schur_of(solver, 1); }));
    if (!check) continue;
    expect_solves(solver, a);
    EXPECT_EQ(solver.inertia(), (Inertia{n * n, 1, 0}));
  }
}

TEST(Schur, AnIllConditionedInteriorGivesAWarningAndThenAnError) {
  const auto coupled = [](double shift) {
    std::vector<Triplet<double>> entries{{36, 3, 1}, {3, 36, 1}};
    changed(laplacian(6, 6, shift, 1), [&](Index i, Index j, double value) {
      entries.push_back({i, j, value});
    });
    return from_triplets(37, entries);
  };
  SparseSolver solver(coupled(2e-11), with_rows({36}));
  EXPECT_TRUE(mentions(solver.report().warnings, "ill-conditioned"));
  EXPECT_NEAR(schur_of(solver, 1).values[0] * 36 * 2e-11, -1, 1e-4);
  solver.refactor(coupled(1e-13).values);
  EXPECT_TRUE(
      fails(Status::accuracy_not_reached, {"nearly singular"}, [&] { schur_of(solver, 1); }));
}

TEST(Schur, ATinyInteriorIsNotSingular) {
  const auto a = from_triplets<double>(
      3, {{0, 0, 1e-30}, {1, 1, -2e-30}, {0, 2, 1}, {2, 0, 1}, {1, 2, 1}, {2, 1, 1}});
  SparseSolver solver(a, with_rows({2}));
  EXPECT_NEAR(schur_of(solver, 1).values[0] / -0.5e30, 1, 1e-14);
}

TEST(Schur, RefusesBadInput) {
  const auto a = laplacian(3, 3, 1);
  const auto refuses = [](std::string_view phrase, const std::function<void()>& call) {
    EXPECT_TRUE(fails(Status::invalid_input, {phrase}, call));
  };
  refuses("out of range", [&] { SparseSolver(a, with_rows({9})); });
  refuses("a repeat", [&] { SparseSolver(a, with_rows({1, 1})); });
  refuses("schur_rows", [&] { static_cast<void>(SparseSolver(a, tested()).schur_pattern()); });
  SparseSolver<double> solver(with_rows({1, 2}));
  refuses("analyse", [&] { schur_of(solver, 2); });
  solver.analyse(a);
  refuses("factor", [&] { schur_of(solver, 2); });
  solver.factor(a.values);
  refuses("2 x 2", [&] { schur_of(solver, 3); });
  refuses("asynchronous", [&] { solver.refactor_async(a.values); });
  DenseMatrix<double> b = random_dense<double>(9, 1, 1);
  DenseMatrix<double> g = random_dense<double>(2, 1, 1);
  refuses("2 x 1", [&] { solver.condense(b.view(), b.view()); });
  g.values[1] = std::nan("");
  refuses("x holds NaN or Inf in row 2", [&] { solver.expand(b.view(), g.view(), b.view()); });
  b.values[1] = std::nan("");
  refuses("b holds NaN or Inf in row 1", [&] { solver.condense(b.view(), g.view()); });
}

}  // namespace
}  // namespace corbel::test
