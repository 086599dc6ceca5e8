// One member's trouble is told, and spoils no other's answer.
#include <limits>

#include "batch/members.hpp"

namespace corbel::test {
namespace {

std::function<void()> solving(BatchSolver<double>& solver, const std::vector<double>& b,
                              std::vector<double>& x) {
  x.resize(b.size());
  return [&] { solver.solve({b.data(), std::ssize(b)}, {x.data(), std::ssize(x)}); };
}

TEST(BatchFailure, NanValuesFailTheirMemberAloneUntilItGetsBetterOnes) {
  const Members<double> members = laplacians({1, 2, 3, 4});
  Members<double> spoiled = members;
  spoiled.matrices[0].values[4] = NAN;
  spoiled.matrices[2].values[0] = HUGE_VAL;
  BatchSolver<double> solver = spoiled.uniform();
  EXPECT_THROW(solver.factor(spoiled.values()), BatchError);
  EXPECT_TRUE(mentions({solver.outcome(0).message}, "NaN or Inf in row 1"));
  EXPECT_EQ(solver.outcome(1).status, Status::ok);

  const std::vector<double> b = members.b();
  std::vector<double> x;
  EXPECT_TRUE(fails(Status::invalid_input, {"2 of 4", "member 0"}, solving(solver, b, x)));
  members.expect_solved(b, x, Operation::none, {0, 2});
  solver.refactor(members.values());
  members.expect_solves(solver);
  EXPECT_TRUE(apart(solver).empty());
}

TEST(BatchFailure, NanInBFailsItsMemberAlone) {
  const Members<double> members = alike<double>(3, 130, Symmetry::general, Diagonal::positive);
  BatchSolver<double> solver = members.uniform();
  solver.factor(members.values());
  std::vector<double> b = members.b();
  b[130 + 7] = NAN;
  std::vector<double> x;
  EXPECT_TRUE(fails(Status::invalid_input, {"member 1", "row 7"}, solving(solver, b, x)));
  members.expect_solved(b, x, Operation::none, {1});
  members.expect_solves(solver);
  EXPECT_TRUE(apart(solver).empty());
}

TEST(BatchFailure, AnIndefiniteMemberIsRefusedOnlyIfDeclaredDefinite) {
  const Members<double> members = laplacians({1, -0.3, 2, 3});
  BatchSolver<double> detecting = members.uniform();
  detecting.factor(members.values());
  members.expect_solves(detecting);
  EXPECT_EQ(detecting.inertia(1), dense_inertia(to_dense(members.matrices[1])));
  EXPECT_EQ(detecting.report(2).inertia, (Inertia{42, 0, 0}));

  BatchSolver<double> declared = members.uniform(tested(Kind::spd));
  EXPECT_TRUE(fails(Status::not_positive_definite, {"1 of 4", "member 1"},
                    [&] { declared.factor(members.values()); }));
  const std::vector<double> b = members.b();
  std::vector<double> x;
  EXPECT_TRUE(fails(Status::not_positive_definite, {"member 1"}, solving(declared, b, x)));
  members.expect_solved(b, x, Operation::none, {1});

  const Members<double> damped = laplacians({1, 0.3, 2, 3});
  declared.refactor(damped.values());
  damped.expect_solves(declared);
  EXPECT_TRUE(apart(declared).empty());
}

TEST(BatchFailure, BestEffortReportsWhatItDoesNotThrow) {
  const Members<double> members = laplacians({1, 2, -0.3});
  Options options = tested(Kind::spd);
  options.best_effort = true;
  BatchSolver<double> solver = members.uniform(options);
  solver.factor(members.values());
  members.expect_solves(solver);
  EXPECT_EQ(solver.report(1).status, Status::ok);
  EXPECT_GE(solver.report(2).failed_position, 0);
  EXPECT_EQ(solver.report().status, Status::not_positive_definite);
}

TEST(BatchFailure, ASingularMemberIsFoundAndAnIllConditionedOneIsNot) {
  const Members<double> members = laplacians({1, 0, 1e-13, 2, 3});
  for (const Kind kind : {Kind::automatic, Kind::symmetric, Kind::general}) {
    BatchSolver<double> solver = members.uniform(tested(kind));
    solver.factor(members.values());
    EXPECT_EQ(solver.report(1).rank_deficiency, 1);
    EXPECT_EQ(solver.report().rank_deficiency, 1);
    EXPECT_TRUE(mentions(solver.report().warnings, "member 1"));
    members.expect_solves(solver);
    EXPECT_FALSE(apart(solver).contains(0));

    std::vector<double> b = members.b();
    b[42] += 1;
    std::vector<double> x;
    EXPECT_TRUE(fails(Status::singular, {"1 of 5", "member 1"}, solving(solver, b, x)));
    members.expect_solved(b, x, Operation::none, {1});
  }
}

TEST(BatchFailure, SmallPivotsThatAreHarmlessKeepTheirMembersTogether) {
  const Members<double> members = laplacians({1e-13, 1, 2e-13});
  BatchSolver<double> solver = members.uniform();
  solver.factor(members.values());
  EXPECT_EQ(solver.report(0).inertia, (Inertia{42, 0, 0}));
  members.expect_solves(solver);
  EXPECT_TRUE(apart(solver).empty());
}

TEST(BatchFailure, AMemberThatBreaksTheSymmetryIsSolvedOrRefused) {
  Members<double> members = laplacians({1, 2, 3});
  members.matrices[2].values[1] *= 1.5;
  BatchSolver<double> detecting = members.uniform();
  detecting.factor(members.values());
  members.expect_solves(detecting);
  EXPECT_EQ(detecting.report(2).kind, Kind::general);
  EXPECT_FALSE(detecting.report(2).inertia);

  BatchSolver<double> declared = members.uniform(tested(Kind::symmetric));
  EXPECT_TRUE(fails(Status::invalid_input, {"member 2", "mirror image"},
                    [&] { declared.factor(members.values()); }));
}

/// Regular, with no hint in its pivots of an inverse that grows as 2 to the power n.
SparseMatrix<double> bidiagonal(Index n, double beside) {
  std::vector<Triplet<double>> entries{{n - 1, n - 1, 1}};
  for (Index i = 0; i + 1 < n; ++i) entries.insert(entries.end(), {{i, i, 1}, {i, i + 1, beside}});
  return from_triplets(n, entries);
}

TEST(BatchFailure, AMemberThatLeavesDuringASolveInPlaceKeepsItsOtherColumns) {
  const Members<double> members{{bidiagonal(80, 0.5), bidiagonal(80, 1.4)}};
  BatchSolver<double> solver = members.uniform();
  solver.factor(members.values());
  std::vector<double> b = members.b();
  b.resize(320, 1);
  std::vector<double> x = b;
  solver.solve(DenseView<double>{x.data(), 160, 2}, {x.data(), 160, 2});
  members.expect_solved(b, x);
  members.expect_solved({&b[160], &b[160] + 160}, {&x[160], &x[160] + 160});
  EXPECT_TRUE(mentions(solver.report(1).warnings, "ill-conditioned"));
  EXPECT_EQ(apart(solver), on_a_gpu({1}));

  solver.refactor(members.values());
  EXPECT_EQ(apart(solver), on_a_gpu({1}));
  solver.factor(members.values());
  EXPECT_TRUE(apart(solver).empty());
}

TEST(BatchFailure, AWarningEndsWithTheValuesThatCausedIt) {
  const Members<double> members = laplacians({1, 1e-9});
  BatchSolver<double> solver = members.uniform();
  solver.factor(members.values());
  (void)solver.solve(std::vector<double>(84, 1));
  EXPECT_TRUE(mentions(solver.report(1).warnings, "ill-conditioned"));
  solver.refactor(laplacians({1, 2}).values());
  EXPECT_TRUE(solver.report().warnings.empty());
}

/// Each member must fare as a SparseSolver does with its matrix, whatever its neighbors are.
TEST(BatchFailure, WildMembersFareAsTheyWouldAlone) {
  for (int seed = 0; seed < effort(4, 24, 1000); ++seed) {
    SCOPED_TRACE(seed);
    const Symmetry symmetry = seed % 2 == 0 ? Symmetry::general : Symmetry::symmetric;
    Members<double> members =
        alike<double>(6, 30 + seed * 37 % 120, symmetry, Diagonal::random, seed);
    const auto alter = [&](Index m, double (*factor)(Index, Index)) {
      members.matrices[m] = changed(
          members.matrices[m], [&](Index i, Index j, double& value) { value *= factor(i, j); });
    };
    alter(1, [](Index i, Index j) { return i == j ? 1e-200 : 1; });
    alter(2, [](Index i, Index j) { return std::pow(1e9, i % 7 + j % 7 - 6); });
    alter(3, [](Index i, Index j) { return i == 3 || j == 3 ? 0.0 : 1; });
    alter(4, [](Index, Index) { return 0.0; });
    BatchSolver<double> solver = seed % 4 < 2 ? members.uniform() : members.non_uniform();
    solver.factor(members.values());
    const std::vector<double> b = members.b();
    std::vector<double> x;
    std::set<Index> failed;
    try {
      solving(solver, b, x)();
    } catch (const BatchError&) {
    }
    for (Index m = 0; m < members.size(); ++m) {
      const SparseSolver<double> alone(members.matrices[m], {.device = Device::cpu});
      const bool is_singular = alone.report().rank_deficiency > 0;
      EXPECT_EQ(solver.report(m).rank_deficiency > 0, is_singular) << m;
      if (is_singular && solver.outcome(m).status != Status::ok) failed.insert(m);
      if (!is_singular && symmetry != Symmetry::general && alone.report().inertia) {
        EXPECT_EQ(solver.inertia(m), alone.report().inertia) << m;
      }
    }
    members.expect_solved(b, x, Operation::none, failed);
  }
}

TEST(BatchFailure, BadArgumentsAreNamed) {
  Members<double> members = laplacians({1, 2, 3});
  const std::vector<double> values = members.values();
  std::vector<double> b = members.b();
  BatchSolver<double> solver(tested());
  const auto refuses = [](std::string_view phrase, const std::function<void()>& call) {
    EXPECT_TRUE(fails(Status::invalid_input, {phrase}, call));
  };
  refuses("one device", [] { BatchSolver<double>({.devices = {0, 0}}); });
  refuses("analyse", [&] { solver.factor(values); });
  refuses("-1 members", [&] { solver.analyse(view_of(members.matrices[0]), -1); });
  refuses("values were given", [&] {
    solver.analyse({view_of(members.matrices[0]).pattern, b}, 3);
  });
  solver.analyse(view_of(members.matrices[0]), 0);
  solver.factor(std::span<const double>{});
  EXPECT_TRUE(solver.solve(std::span<const double>{}).empty());

  solver = members.uniform();
  refuses("no factors", [&] { (void)solver.solve(b); });
  refuses("3 members have", [&] { solver.factor(members.matrices[0].values); });
  refuses("list of values", [&] { solver.factor(std::vector<std::span<const double>>(2)); });
  refuses("member 0", [&] { solver.factor(std::vector<std::span<const double>>(3)); });
  refuses("mask", [&] { solver.set_active(std::vector<std::uint8_t>(2)); });
  refuses("no member 3", [&] { (void)solver.report(3); });
  solver.factor(values);
  refuses("42 x 2", [&] { solver.solve({b.data(), 42, 2}, {b.data(), 42, 2}); });
  refuses("overlap", [&] { solver.solve({b.data(), 42, 3}, {b.data() + 1, 42, 3}); });
  refuses("null", [&] { solver.solve({b.data(), 42, 3}, {nullptr, 42, 3}); });
  members.expect_solves(solver);

  Options limited = tested();
  limited.memory_limit = solver.report().predicted_bytes / 2;
  EXPECT_THROW(members.uniform(limited).factor(values), MemoryError);
  members.matrices[1].indices[5] = 99;
  refuses("member 1", [&] { (void)members.non_uniform(); });
}

}  // namespace
}  // namespace corbel::test
