// Batches of every kind, scalar and layout give each member a checked answer.
#include <numeric>

#include "batch/members.hpp"
#include "support/shared.hpp"

namespace corbel::test {
namespace {

constexpr std::array operations{Operation::none, Operation::transpose,
                                Operation::conjugate_transpose};

template <Scalar T>
void try_every_kind(Precision precision) {
  for (const auto& [symmetry, diagonal] : {std::pair{Symmetry::hermitian, Diagonal::positive},
                                           {Symmetry::hermitian, Diagonal::mixed_signs},
                                           {Symmetry::symmetric, Diagonal::mixed_signs},
                                           {Symmetry::general, Diagonal::mixed_signs}}) {
    Options options = tested();
    options.precision = precision;
    BatchSolver<T> solver = alike<T>(3, 40, symmetry, diagonal).uniform(options);
    solver.factor(alike<T>(3, 40, symmetry, diagonal).values());
    const Members<T> members = alike<T>(3, 40, symmetry, diagonal, 1);
    solver.refactor(members.values());
    for (const Operation operation : operations) members.expect_solves(solver, operation);
    EXPECT_EQ(solver.report(2).device, platform().device);
    EXPECT_EQ(solver.report().precision, precision);
    if (symmetry == Symmetry::hermitian) {
      EXPECT_EQ(solver.inertia(1), dense_inertia(to_dense(members.matrices[1])));
    }
    EXPECT_TRUE(apart(solver).empty());
  }
}

TEST(Batch, EveryKindAndScalar) {
  try_every_kind<float>(Precision::full);
  try_every_kind<double>(Precision::full);
  try_every_kind<double>(Precision::mixed);
  try_every_kind<std::complex<float>>(Precision::full);
  try_every_kind<Complex>(Precision::full);
  try_every_kind<Complex>(Precision::mixed);
}

TEST(Batch, NonUniformMembersKeepTheirOwnKindsAndSizes) {
  std::vector<Triplet<double>> arrow;
  for (Index i = 0; i < 90; ++i)
    arrow.insert(arrow.end(), {{i, i, 3}, {0, i, 0.01}, {i, 0, -0.02}});
  const Members<double> members{
      {random_general<double>(50, 1), random_spd<double>(150, 2), from_triplets<double>(0, {}),
       random_saddle_point<double>(40, 15, Symmetry::symmetric, 3),
       from_triplets<double>(90, arrow), from_triplets<double>(1, {{0, 0, -2}}),
       random_spd<double>(20, 4)}};
  BatchSolver<double> solver = members.non_uniform();
  EXPECT_EQ(solver.report().n, 366);
  EXPECT_GT(solver.memory_estimate().host_peak, 0);
  solver.factor(members.values());
  members.expect_solves(solver);
  members.expect_solves(solver, Operation::transpose);
  EXPECT_EQ(solver.report(0).kind, Kind::general);
  EXPECT_EQ(solver.report(1).kind, Kind::spd);
  EXPECT_EQ(solver.report(3).inertia, (Inertia{40, 15, 0}));
  EXPECT_TRUE(apart(solver).empty());
  EXPECT_TRUE(fails(Status::invalid_input, {"inertia"}, [&] { (void)solver.inertia(0); }));
}

TEST(Batch, MatchingServesAllMembersEvenIfTheAnalysisHadNoValues) {
  for (const SparseMatrix<double>& a : {random_saddle_point<double>(90, 60, Symmetry::symmetric, 5),
                                        random_general<double>(120, 6)}) {
    const Members<double> members = variants(a, 4);
    BatchSolver<double> solver(tested());
    solver.analyse({view_of(a).pattern}, 4);
    solver.factor(members.values());
    members.expect_solves(solver);
    EXPECT_TRUE(mentions(solver.report(3).steps, "matching"));
    EXPECT_TRUE(apart(solver).empty());
  }
}

TEST(Batch, ValuesThatWereNotTypicalAreUnlearned) {
  const Members<double> members = variants(random_general<double>(60, 2), 5);
  const auto identity =
      changed(members.matrices[0], [](Index i, Index j, double& value) { value = i == j ? 1 : 0; });
  BatchSolver<double> solver(tested());
  solver.analyse(view_of(identity), 5);
  solver.factor(members.values());
  members.expect_solves(solver);
  EXPECT_TRUE(apart(solver).empty());
}

TEST(Batch, MembersComeBackToANewPlanAfterTheirValuesHaveDrifted) {
  Members<double> drifted = laplacians({1, 2, 3});
  BatchSolver<double> solver = drifted.uniform();
  solver.factor(drifted.values());
  for (SparseMatrix<double>& a : drifted.matrices) a.values[1] *= 2;
  solver.refactor(drifted.values());
  drifted.expect_solves(solver);
  EXPECT_EQ(apart(solver), on_a_gpu({0, 1, 2}));
  solver.refactor(drifted.values());
  drifted.expect_solves(solver);
  EXPECT_TRUE(apart(solver).empty());
}

TEST(Batch, TakesOneTriangleWithDuplicatesAndRegularization) {
  const Members<Complex> members =
      alike<Complex>(3, 30, Symmetry::hermitian, Diagonal::mixed_signs);
  Options options = tested(Kind::hermitian);
  options.regularization = {std::vector<std::int8_t>(30, -1), 0.25};
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> columns;
  std::vector<Complex> values;
  Members<Complex> shifted;
  for (const SparseMatrix<Complex>& a : members.matrices) {
    rows.clear();
    columns.clear();
    shifted.matrices.push_back(changed(a, [&](Index i, Index j, Complex& value) {
      rows.insert(rows.end(), 2, i + 1);
      columns.insert(columns.end(), 2, j + 1);
      values.insert(values.end(), 2, i <= j ? value / 2.0 : NAN);
      if (i == j) value -= 0.25;
    }));
  }
  BatchSolver<Complex> solver(options);
  solver.analyse({{Format::triplets, 30, rows, columns, 1, Triangle::upper}}, 3);
  solver.factor(values);
  shifted.expect_solves(solver);
  shifted.expect_solves(solver, Operation::transpose);
}

TEST(Batch, ManyColumnsSideBySideStackedOrListed) {
  constexpr Offset n = 25;
  constexpr Offset width = 18;
  const Members<double> members = alike<double>(3, n, Symmetry::general, Diagonal::positive);
  BatchSolver<double> solver = members.uniform();
  solver.factor(members.values());
  const std::vector<double> b = random_vector<double>(3 * (n + 2) * width, 1);
  std::vector<double> x;
  const auto expect_column = [&](Index m, Offset at) {
    EXPECT_LE(backward_error(members.matrices[m], {&b[at], &b[at] + n}, {&x[at], &x[at] + n}),
              1e-14);
  };

  x = b;
  const DenseView<double> in_place{x.data(), n, 3 * width, n + 2};
  solver.solve(in_place, in_place);
  for (Offset k = 0; k < 3 * width; ++k) expect_column(static_cast<Index>(k / width), k * (n + 2));
  EXPECT_EQ(x[n], b[n]);

  solver.solve({b.data(), 3 * n, 2, 100}, {x.data(), 3 * n, 2, 100});
  for (Index k = 0; k < 6; ++k) expect_column(k % 3, k / 3 * Offset{100} + k % 3 * n);

  x = b;
  const std::vector<DenseView<const double>> bs{{&b[0], n, 1}, {nullptr, n, 0}, {&b[n], n, width}};
  const std::vector<DenseView<double>> xs{{&x[0], n, 1}, {nullptr, n, 0}, {&x[n], n, width}};
  solver.solve(bs, xs);
  for (Offset k = 0; k <= width; ++k) expect_column(k == 0 ? 0 : 2, k * n);
}

TEST(Batch, MembersThatAreNotActiveKeepTheirFactorsAndOperands) {
  Members<double> members = laplacians({1, 2, 3, 4});
  BatchSolver<double> solver = members.uniform();
  const auto factor_only = [&](Index m) {
    std::vector<std::uint8_t> mask(4);
    std::vector<std::span<const double>> values(4);
    mask[m] = 1;
    values[m] = members.matrices[m].values;
    solver.set_active(mask);
    solver.refactor(values);
  };
  for (const Index m : {2, 0, 3}) factor_only(m);
  members.matrices[0] = laplacian(7, 6, -1.1, 9);
  factor_only(0);

  const std::vector<double> b = members.b();
  std::vector<double> x(b.size(), 7);
  const auto solve = [&] { solver.solve({b.data(), 42, 4}, {x.data(), 42, 4}); };
  solver.set_active(std::vector<std::uint8_t>{1, 0, 1, 1});
  solve();
  EXPECT_EQ(members.part(x, 1), std::vector<double>(42, 7));
  solver.set_active({});
  EXPECT_TRUE(fails(Status::invalid_input, {"1 of 4", "member 1", "no factors"}, solve));
  members.expect_solved(b, x, Operation::none, {1});
}

TEST(Batch, AnAnswerDoesNotDependOnTheOtherMembersOrTheThreads) {
  Members<double> members =
      variants(random_saddle_point<double>(50, 20, Symmetry::symmetric, 1), 4);
  const auto second_answer = [&](int threads) {
    Options options = tested();
    options.threads = threads;
    BatchSolver<double> solver = members.uniform(options);
    solver.factor(members.values());
    return members.part(solver.solve(members.b()), 1);
  };
  const std::vector<double> first = second_answer(1);
  for (double& value : members.matrices[2].values) value *= 1e40;
  EXPECT_EQ(second_answer(2), first);
}

TEST(Batch, AMemberLendsItsSolverForOtherQuestions) {
  const Members<double> members = laplacians({1, 2, 3});
  BatchSolver<double> solver = members.uniform();
  EXPECT_EQ(solver.solver(2).report().n, 42);
  solver.factor(laplacians({4, 5, 6}).values());
  SparseSolver<double>& own = solver.solver(1);
  solver.refactor(members.values());
  EXPECT_NEAR(own.log_determinant().log_magnitude,
              dense_determinant(to_dense(members.matrices[1])).log_magnitude, 1e-10);
  members.expect_solves(solver);
}

TEST(Batch, EachMemberHasItsSchurComplement) {
  const Members<double> members =
      variants(random_saddle_point<double>(30, 6, Symmetry::symmetric, 2), 3);
  Options options = tested();
  options.schur_rows.resize(6);
  std::iota(options.schur_rows.begin(), options.schur_rows.end(), 30);
  BatchSolver<double> solver = members.uniform(options);
  solver.factor(members.values());
  for (Index m = 0; m < 3; ++m) {
    std::vector<double> s(36);
    solver.solver(m).schur_complement({s.data(), 6, 6});
    const auto expected = dense_schur_complement(to_dense(members.matrices[m]), 6);
    EXPECT_LE(relative_difference(s, expected.values), 1e-12);
  }
}

TEST(Batch, UncheckedSolvesSaySo) {
  const Members<double> members = laplacians({1, 2});
  Options options = tested();
  options.check = false;
  BatchSolver<double> solver = members.uniform(options);
  solver.factor(members.values());
  members.expect_solves(solver);
  EXPECT_TRUE(std::isnan(solver.report().backward_error));
}

TEST(Batch, PowerFlowSystemsStayOnTheFastPath) {
  CORBEL_SKIP_WITHOUT_SHARED();
  const auto path = shared_directory() / "matrices/indefinite/acopf_ACTIVSg200.mtx.gz";
  const Members<double> members = variants(read_matrix<double>(path), effort(2, 8, 1000));
  BatchSolver<double> solver = members.uniform();
  solver.factor(members.values());
  members.expect_solves(solver);
  EXPECT_TRUE(apart(solver).empty());
  EXPECT_TRUE(solver.report().inertia.has_value());
}

}  // namespace
}  // namespace corbel::test
