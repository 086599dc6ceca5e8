// What goes wrong on one rank is one clear error on all, after which they can go on.
#include <cmath>
#include <numeric>

#include "distributed/ranks.hpp"

namespace corbel::test {
namespace {

const SparseMatrix<double>& grid() {
  static const SparseMatrix<double> a = laplacian(10, 9, 1, 1);
  return a;
}

RowRange third_of(const Communicator& ranks) { return {ranks.rank() * Offset{30}, 30}; }

/// Rank 1 spoils its third of the matrix.
void expect_refused(const std::vector<std::string_view>& phrases,
                    const std::function<void(Slab<double>&)>& spoil, Kind kind = Kind::automatic) {
  on_ranks(3, [&](const Communicator& ranks) {
    Slab mine(grid(), third_of(ranks));
    if (ranks.rank() == 1) spoil(mine);
    DistributedSolver<double> solver(ranks, tested(kind));
    EXPECT_TRUE(
        fails(Status::invalid_input, phrases, [&] { solver.analyse(mine.view(), mine.rows); }));
    EXPECT_TRUE(fails(Status::invalid_input, {"no pattern"}, [&] { solver.factor(mine.values); }));
  });
}

TEST(Failures, OfTheMatrixAreNamed) {
  using Part = Slab<double>;
  expect_refused({"90 rows on rank 0 but 91 on rank 1"}, [](Part& part) { ++part.n; });
  expect_refused({"different triangles"}, [](Part& part) { part.triangle = Triangle::lower; });
  expect_refused({"no rank gives rows 55 to 59 of A"}, [](Part& part) {
    part = {grid(), {30, 25}};
  });
  expect_refused({"ranks 0 and 1 both give rows 28 to 29"}, [](Part& part) {
    part = {grid(), {28, 32}};
  });
  expect_refused({"on rank 1", "30 rows from row 70"}, [](Part& part) { part.rows.first = 70; });
  expect_refused({"on rank 1", "needs 31 offsets"}, [](Part& part) { part.offsets.pop_back(); });
  expect_refused({"on rank 1", "row 30 has the column index 90"},
                 [](Part& part) { part.indices[0] = 90; });
  expect_refused({"on rank 1", "0 values"}, [](Part& part) { part.values.clear(); });
  expect_refused({"NaN or Inf in row 30, column 20"}, [](Part& part) { part.values[0] = NAN; });
  expect_refused(
      {"declared symmetric", "row 20, column 30"}, [](Part& part) { part.values[0] = 7; },
      Kind::symmetric);
}

TEST(Failures, OfTheOptionsAreNamed) {
  const auto expect = [](std::string_view phrase, const std::function<void(Options&)>& spoil) {
    on_ranks(3, [&](const Communicator& ranks) {
      Options options = tested();
      if (ranks.rank() == 2) spoil(options);
      EXPECT_TRUE(fails(Status::invalid_input, {phrase}, [&] {
        DistributedSolver<double>{ranks, options};
      }));
    });
  };
  expect("ranks 0 and 2 differ in their precision",
         [](Options& o) { o.precision = Precision::mixed; });
  expect("on rank 2: the tolerance is 2", [](Options& o) { o.tolerance = 2; });
  expect("Schur complement", [](Options& o) { o.schur_rows = {1}; });
  expect("devices must be empty", [](Options& o) { o.devices = {0}; });
}

TEST(Failures, OfACallLeaveTheFactors) {
  on_ranks(3, [&](const Communicator& ranks) {
    DistributedSolver solver = factored(ranks, grid());
    const bool errs = ranks.rank() == 1;
    const Offset first = third_of(ranks).first;
    std::vector<double> b(60, 1);
    const auto refuses = [&](std::string_view phrase, Offset rows, Offset columns,
                             Operation operation = Operation::none) {
      return fails(Status::invalid_input, {phrase}, [&] {
        solver.solve({b.data(), rows, columns}, first, {}, 0, operation);
      });
    };
    EXPECT_TRUE(refuses("no rank gives rows 59 to 59 of b", errs ? 29 : 30, 1));
    EXPECT_TRUE(refuses("2 right-hand sides on rank 1 but 1 on rank 0", 30, errs ? 2 : 1));
    EXPECT_TRUE(refuses("the operation", 30, 1, errs ? Operation::transpose : Operation::none));
    if (errs) b[34] = INFINITY;
    EXPECT_TRUE(refuses("b holds NaN or Inf in row 34, column 1", 30, 2));
    if (errs) solver.set_tolerance(1e-9);
    EXPECT_TRUE(refuses("the tolerance is", 30, 1));
    solver.set_tolerance(1e-14);
    EXPECT_TRUE(fails(Status::invalid_input, {"different routines"},
                      [&] { errs ? static_cast<void>(solver.inertia()) : solver.factor({}); }));
    expect_solves(solver, ranks, grid());
  });
}

TEST(Failures, OfOneRanksMemoryReachAll) {
  on_ranks(3, [&](const Communicator& ranks) {
    Options options = tested();
    if (ranks.rank() == 1) options.memory_limit = 100;
    const Slab mine(grid(), third_of(ranks));
    DistributedSolver<double> solver(ranks, options);
    solver.analyse(mine.view(), mine.rows);
    EXPECT_TRUE(fails(Status::out_of_memory, {"on rank 1", "needs", "memory limit"},
                      [&] { solver.factor(mine.values); }));
    EXPECT_GT(solver.memory_estimate().host_peak, 0);
    EXPECT_EQ(solver.report().n, 90);
  });
}

TEST(Failures, OfSeveralRanksMemoryNameTheNeediest) {
  const auto a = laplacian(40, 30, 1);
  on_ranks(4, [&](const Communicator& ranks) {
    Options options = tested();
    options.memory_limit = 100;
    const Slab mine(a, uneven_range(a.rows, ranks));
    DistributedSolver<double> solver(ranks, options);
    solver.analyse(mine.view(), mine.rows);
    const MemoryEstimate estimate = solver.memory_estimate();
    const Offset need =
        platform().device == Device::cpu ? estimate.host_permanent : solver.device_minimum();
    std::array<Offset, 4> needs{};
    ranks.all_gather(&need, needs.data(), sizeof(need));
    const std::string name =
        "on rank " + std::to_string(std::ranges::max_element(needs) - needs.begin());
    EXPECT_TRUE(fails(Status::out_of_memory, {name}, [&] { solver.factor(mine.values); }));
  });
}

TEST(Failures, InTheMidstOfTheWorkCanBeMadeGood) {
  for (const std::string_view step : {"analysis", "factorization"}) {
    on_ranks(3, [&](const Communicator& ranks) {
      bool runs_out = false;
      Options options = tested();
      options.progress = [&](std::string_view now) {
        if (now == step && std::exchange(runs_out, false)) throw std::bad_alloc();
      };
      DistributedSolver solver = factored(ranks, grid(), options);
      const auto next = changed(grid(), [](Index i, Index j, double& v) { v *= i < j ? 0.5 : 1; });
      const Slab mine(next, uneven_range(90, ranks));
      runs_out = ranks.rank() == 2;
      EXPECT_TRUE(
          fails(Status::out_of_memory, {"on rank 2"}, [&] { solver.refactor(mine.values); }));
      EXPECT_TRUE(fails(Status::invalid_input, {"no factors"},
                        [&] { expect_solves(solver, ranks, next); }));
      solver.refactor(mine.values);
      expect_solves(solver, ranks, next);
    });
  }
}

TEST(Failures, OfAHostsMemoryCountAllItsRanks) {
  if (platform().device != Device::cpu) GTEST_SKIP() << "a GPU would refuse it first";
  // In this order the factor is dense: terabytes.
  constexpr Index n = 1'000'000;
  std::vector<Index> rows(n);
  std::iota(rows.begin(), rows.end(), 0);
  const std::vector<Index> columns(n, 0);
  const std::vector<double> values(n, 1);
  Options options = tested(Kind::spd);
  options.permutation = rows;
  on_ranks(2, [&](const Communicator& ranks) {
    const SparseView<double> a{{Format::triplets, n, rows, columns, 0, Triangle::lower}, values};
    const SparseView<double> mine = ranks.rank() == 0 ? a : SparseView<double>{};
    DistributedSolver<double> solver(ranks, options);
    solver.analyse(mine);
    EXPECT_TRUE(fails(Status::out_of_memory, {"2 ranks on one host", "TiB"},
                      [&] { solver.factor(mine.values); }));
  });
}

TEST(Failures, ByOneRanksInterruptionStopAll) {
  on_ranks(3, [&](const Communicator& ranks) {
    bool stops = false;
    Options options = tested();
    options.interrupt = [&] { return std::exchange(stops, false); };
    int factorizations = 0;
    options.progress = [&](std::string_view step) { factorizations += step == "factorization"; };
    DistributedSolver solver = factored(ranks, grid(), options);
    const Slab mine(grid(), uneven_range(90, ranks));
    stops = ranks.rank() == 2;
    factorizations = 0;
    EXPECT_TRUE(
        fails(Status::interrupted, {"on rank 2"}, [&] { expect_solves(solver, ranks, grid()); }));
    expect_solves(solver, ranks, grid());
    EXPECT_EQ(factorizations, 0);

    stops = ranks.rank() == 1;
    EXPECT_TRUE(fails(Status::interrupted, {"on rank 1"}, [&] { solver.refactor(mine.values); }));
    solver.refactor(mine.values);
    expect_solves(solver, ranks, grid());
  });
}

}  // namespace
}  // namespace corbel::test
