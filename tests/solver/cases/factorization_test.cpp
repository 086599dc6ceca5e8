// The exported factors obey their identity, and the steps of a solve apply those very factors.
#include "solver/specimens.hpp"

namespace corbel::test {
namespace {

template <Scalar T>
void expect_identity(const Factorization<T>& f, const SparseMatrix<T>& a, double accuracy) {
  const auto scaled = changed(a, [&](Index i, Index j, T& value) {
    value *= static_cast<RealOf<T>>(f.row_scale[i] * f.column_scale[j]);
  });
  EXPECT_LE(relative_difference(multiply(f.l, multiply(f.d, to_dense(f.u))).values,
                                permuted(scaled, f.order.rows, f.order.columns).values),
            accuracy);
}

/// Returns the number of 2 x 2 pivots.
template <Scalar T>
int expect_form(const Factorization<T>& f, Kind kind, Index pivots) {
  const bool is_ldl = kind == Kind::symmetric || kind == Kind::hermitian;
  int faults = 0;
  int pairs = 0;
  const auto on_diagonal = [&](Index k, bool holds_pivots) {
    return holds_pivots && k < pivots ? f.diagonal[k] : T(1);
  };
  changed(f.l, [&](Index i, Index j, T value) {
    faults += i < j || (i == j && value != on_diagonal(i, kind == Kind::spd));
  });
  changed(f.u, [&](Index i, Index j, T value) {
    faults += i > j || (i == j && value != on_diagonal(i, !is_ldl));
  });
  changed(f.d, [&](Index i, Index j, T value) {
    if (std::min(i, j) >= pivots) return;
    pairs += i > j;
    faults += i == j ? value != on_diagonal(i, is_ldl) : !is_ldl || std::abs(i - j) > 1;
  });
  EXPECT_EQ(faults, 0);
  return pairs;
}

template <Scalar T>
DenseMatrix<T> stepped(SparseSolver<T>& solver, SolveStep first, SolveStep last, DenseMatrix<T> x,
                       Operation operation) {
  solver.solve_steps(first, last, x.view(), x.view(), operation);
  return x;
}

/// Each step's input is unrelated to the last one's output, so that no hidden state can help.
template <Scalar T>
void expect_steps(SparseSolver<T>& solver, const Factorization<T>& f, Operation operation) {
  const bool plain = operation == Operation::none;
  const DenseMatrix<T> b = random_dense<T>(f.l.rows, 2, 1);
  const auto expect_inverts = [&](SolveStep step, const SparseMatrix<T>& factor) {
    const DenseMatrix<T> x = stepped(solver, step, step, b, operation);
    EXPECT_LE(backward_error(factor, b.values, x.values, operation), 1e-11)
        << "step " << static_cast<int>(step) << ", operation " << static_cast<int>(operation);
  };
  expect_inverts(SolveStep::backward, plain ? f.u : f.l);
  expect_inverts(SolveStep::forward, plain ? f.l : f.u);
}

template <Scalar T>
void expect_every_kind() {
  // Large enough for a front of several pivot blocks.
  const Index n = effort(is_complex<T> ? 60 : 200, 300, 900);
  int pairs = 0;
  for (const auto& [name, a, options] : specimens<T>(n)) {
    SCOPED_TRACE(name);
    SparseSolver solver(a, options);
    const Factorization<T> f = solver.factorization();
    expect_identity(f, a, 1e-10);
    pairs += expect_form(f, solver.report().kind, n);
    const Factorization<T> brief = solver.factorization(FactorParts::pivots);
    EXPECT_EQ(brief.diagonal, f.diagonal);
    EXPECT_EQ(brief.order.rows, f.order.rows);
    EXPECT_TRUE(brief.l.values.empty());

    const DenseMatrix<T> b = random_dense<T>(n, 1, 2);
    for (const Operation operation : operations) {
      if (!is_complex<T> && operation == Operation::conjugate_transpose) continue;
      expect_steps(solver, f, operation);
      const DenseMatrix<T> w =
          stepped(solver, SolveStep::permute, SolveStep::forward, b, operation);
      const DenseMatrix<T> x =
          stepped(solver, SolveStep::diagonal, SolveStep::unpermute, w, operation);
      EXPECT_LE(backward_error(a, b.values, x.values, operation), 1e-10);
    }
  }
  EXPECT_GT(pairs, 0);
}

TEST(Factorization, OfEveryRealKind) { expect_every_kind<double>(); }
TEST(Factorization, OfEveryComplexKind) { expect_every_kind<Complex>(); }

TEST(Factorization, InSingleAndMixedPrecision) {
  const auto narrow = random_general<float>(40, 1);
  expect_identity(SparseSolver(narrow, tested()).factorization(), narrow, 1e-4);

  const auto a = random_general<double>(40, 1);
  Options options = tested();
  options.precision = Precision::mixed;
  expect_identity(SparseSolver(a, options).factorization(), a, 1e-12);
}

TEST(Factorization, StepsFollowNewValuesAndTakeManyVectors) {
  const auto a = laplacian(5, 5, 1);
  SparseSolver solver(a, tested());
  const DenseMatrix<double> b = random_dense<double>(25, 19, 1);
  for (const double shift : {1.0, 300.0}) {
    const auto shifted = laplacian(5, 5, shift);
    solver.refactor(shifted.values);
    const auto x = stepped(solver, SolveStep::permute, SolveStep::unpermute, b, Operation::none);
    EXPECT_LE(backward_error(shifted, b.values, x.values), 1e-14);
  }
}

TEST(Factorization, LeavesSchurRowsLastAndUnscaled) {
  constexpr Index n = 40;
  const std::vector<Index> border{31, 4, 17};
  for (auto [name, a, options] : specimens<Complex>(n)) {
    SCOPED_TRACE(name);
    a = changed(a, [](Index i, Index j, Complex& value) { value *= (1 + i * i) * (1 + j * j); });
    options.schur_rows = border;
    SparseSolver solver(a, options);
    const Factorization<Complex> f = solver.factorization();
    expect_identity(f, a, 1e-10);
    expect_form(f, solver.report().kind, n - 3);

    // The caller solves with S between the two halves.
    const DenseMatrix<Complex> b = random_dense<Complex>(n, 1, 1);
    DenseMatrix<Complex> s = random_dense<Complex>(3, 3, 1);
    solver.schur_complement(s.view());
    const Operation operation = Operation::conjugate_transpose;
    auto w = stepped(solver, SolveStep::permute, SolveStep::diagonal, b, operation);
    std::ranges::copy(dense_solve(s, rows_of(w, {n - 3, n - 2, n - 1}), operation).values,
                      w.values.end() - 3);
    const auto x = stepped(solver, SolveStep::backward, SolveStep::unpermute, w, operation);
    EXPECT_LE(backward_error(a, b.values, x.values, operation), 1e-10);
  }
}

TEST(Factorization, OfASingularMatrixShowsOnlyItsPivots) {
  const auto a = laplacian(5, 5, 0);
  SparseSolver solver(a, tested());
  EXPECT_EQ(std::ranges::count(solver.factorization(FactorParts::pivots).diagonal, 0.0), 1);
  EXPECT_TRUE(fails(Status::singular, {"deficiency 1"},
                    [&] { static_cast<void>(solver.factorization()); }));
  const auto b = random_dense<double>(25, 1, 1);
  EXPECT_TRUE(fails(Status::singular, {}, [&] {
    stepped(solver, SolveStep::forward, SolveStep::forward, b, Operation::none);
  }));
  EXPECT_TRUE(fails(Status::invalid_input, {"first step"}, [&] {
    stepped(solver, SolveStep::backward, SolveStep::forward, b, Operation::none);
  }));
}

}  // namespace
}  // namespace corbel::test
