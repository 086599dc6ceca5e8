// Several ranks keep the promises of one: every kind and form of input, escalation and properties.
#include <thread>

#include "distributed/ranks.hpp"
#include "solver/specimens.hpp"

namespace corbel::test {
namespace {

template <Scalar T>
void check_specimens(int count, Precision precision) {
  for (Specimen<T>& specimen : specimens<T>(effort(60, 300, 1500))) {
    const SparseMatrix<T>& a = specimen.a;
    specimen.options.precision = precision;
    const SparseSolver<T> alone(a, {.device = Device::cpu});
    on_ranks(count, [&](const Communicator& ranks) {
      SCOPED_TRACE(specimen.name);
      DistributedSolver<T> solver = factored(ranks, a, specimen.options);
      EXPECT_EQ(solver.report().kind, alone.report().kind);
      EXPECT_EQ(solver.report().nonzeros, alone.report().nonzeros);
      for (const Operation operation : operations) expect_solves(solver, ranks, a, operation);
      EXPECT_EQ(solver.report().device, platform().device);
    });
  }
}

TEST(Ranks, SolveEveryKindInEveryScalarType) {
  check_specimens<double>(3, Precision::full);
  check_specimens<Complex>(2, Precision::mixed);
  if (platform().is_emulated) return;
  check_specimens<double>(1, Precision::mixed);
  check_specimens<float>(4, Precision::full);
  check_specimens<std::complex<float>>(3, Precision::full);
}

TEST(Ranks, FindThePropertiesThatDenseLapackDoes) {
  const auto saddle = random_saddle_point<double>(70, 30, Symmetry::symmetric, 1);
  const auto general = random_general<Complex>(90, 2);
  const auto determinant = dense_determinant(to_dense(general));
  const double condition = SparseSolver(general, {.device = Device::cpu}).condition_estimate();
  on_ranks(4, [&](const Communicator& ranks) {
    EXPECT_EQ(factored(ranks, saddle).inertia(), (Inertia{70, 30, 0}));
    DistributedSolver solver = factored(ranks, general);
    const LogDeterminant<Complex> found = solver.log_determinant();
    EXPECT_NEAR(found.log_magnitude, determinant.log_magnitude, 1e-9);
    EXPECT_NEAR(std::abs(found.sign - determinant.sign), 0, 1e-9);
    EXPECT_NEAR(solver.condition_estimate() / condition, 1, 1e-6);
    std::vector<Index> order = solver.elimination_order().rows;
    std::ranges::sort(order);
    EXPECT_EQ(std::ranges::unique(order).begin() - order.begin(), 90);
  });
}

TEST(Ranks, TakeTheWholeMatrixFromAnyOneRank) {
  const auto a = random_spd<Complex>(80, 3);
  const std::vector<Complex> b = random_dense<Complex>(80, 35, 4).values;
  on_ranks(3, [&](const Communicator& ranks) {
    const bool gives = ranks.rank() == 2;
    SparseView<Complex> view = gives ? view_of(a) : SparseView<Complex>{};
    view.pattern.triangle = gives ? Triangle::upper : Triangle::both;
    DistributedSolver<Complex> solver(ranks, tested(Kind::hermitian));
    solver.analyse({view.pattern});
    solver.factor(view.values);
    std::vector<Complex> x = b;
    const auto in_place = gives ? DenseView<Complex>{x.data(), 80, 35} : DenseView<Complex>{};
    solver.solve(in_place, in_place);
    if (gives) {
      EXPECT_LE(backward_error(a, b, x), 1e-14);
    }
  });
}

TEST(Ranks, SumOverlappingRowsIfAskedTo) {
  const auto a = random_general<double>(50, 5);
  const std::vector<double> b = consistent_vector(a);
  on_ranks(2, [&](const Communicator& ranks) {
    // Both ranks give half of rows 20 to 29, as triplets from 1, in reverse.
    const RowRange rows{ranks.rank() * Offset{20}, 30};
    const auto share = [](Offset i) { return i >= 20 && i < 30 ? 0.5 : 1; };
    std::vector<Index> is;
    std::vector<Index> js;
    std::vector<double> values;
    std::vector<double> my_b(rows.count);
    for (auto i = static_cast<Index>(rows.first + rows.count); i-- > rows.first;) {
      my_b[i - rows.first] = share(i) * b[i];
      for (Offset p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
        is.push_back(i + 1);
        js.push_back(a.indices[p] + 1);
        values.push_back(share(i) * a.values[p]);
      }
    }
    DistributedSolver<double> solver(ranks, tested(), Overlap::summed);
    solver.analyse({{Format::triplets, 50, is, js, 1}, values}, rows);
    solver.factor(values);
    std::vector<double> x(50);
    solver.solve({my_b.data(), rows.count}, rows.first, {x.data(), 50}, 0);
    EXPECT_LE(backward_error(a, b, x), 1e-14);
  });
}

TEST(Ranks, FollowValuesThatChangeTheirKind) {
  const auto a = laplacian(10, 9, 1, 1);
  // Rounding errors that only the diagonal excuses, which for some entries is on another rank.
  const auto rounded = changed(
      a, [](Index i, Index j, double& v) { v = i == j ? v : v / 1e3 + (i < j ? 1e-15 : 0); });
  const auto indefinite = changed(a, [](Index i, Index j, double& v) { v -= i == j ? 3 : 0; });
  const auto skewed =
      changed(a, [](Index i, Index j, double& v) { v += i == 89 && j == 79 ? 1 : 0; });
  on_ranks(3, [&](const Communicator& ranks) {
    DistributedSolver solver = factored(ranks, rounded);
    EXPECT_EQ(solver.report().kind, Kind::spd);
    for (const auto& [next, kind] :
         {std::pair{&indefinite, Kind::symmetric}, {&skewed, Kind::general}}) {
      solver.refactor(Slab(*next, uneven_range(90, ranks)).values);
      expect_solves(solver, ranks, *next);
      EXPECT_EQ(solver.report().kind, kind);
    }
  });
}

TEST(Ranks, TellAComplexSymmetricMatrixThatIsRealOnSomeRanks) {
  const auto a = changed(random_spd<Complex>(60, 1), [](Index i, Index j, Complex& v) {
    v = {v.real(), i == j && i == 59 ? 1.0 : 0};
  });
  on_ranks(4, [&](const Communicator& ranks) {
    EXPECT_EQ(factored(ranks, a).report().kind, Kind::symmetric);
  });
}

TEST(Ranks, FindASingularMatrixAndSolveWhatIsConsistent) {
  const auto a = laplacian(11, 9, 0, 2);
  on_ranks(3, [&](const Communicator& ranks) {
    DistributedSolver solver = factored(ranks, a);
    EXPECT_TRUE(fails(Status::singular, {"rank deficiency 1"},
                      [&] { solve_whole(solver, ranks, std::vector<double>(99, 1)); }));
    expect_solves(solver, ranks, a);
    EXPECT_EQ(solver.inertia(), (Inertia{98, 0, 1}));
    EXPECT_TRUE(fails(Status::not_positive_definite, {"Cholesky fails"},
                      [&] { factored(ranks, a, tested(Kind::spd)); }));

    Options options = tested();
    options.regularization = {std::vector<std::int8_t>(99, 1), 0.5};
    solver = factored(ranks, a, options);
    expect_solves(solver, ranks, laplacian(11, 9, 0.5, 2));
  });
}

TEST(Ranks, LeaveMixedPrecisionWhenItIsNotEnough) {
  const auto a = laplacian(12, 12, 1e-10, 3);
  Options options = tested();
  options.precision = Precision::mixed;
  on_ranks(2, [&](const Communicator& ranks) {
    DistributedSolver solver = factored(ranks, a, options);
    expect_solves(solver, ranks, a);
    EXPECT_EQ(solver.report().precision, Precision::full);
    EXPECT_TRUE(mentions(solver.report().steps, "double-precision factors"));
  });
}

TEST(Ranks, MayOutnumberTheRows) {
  const auto a = laplacian(2, 1, 1);
  on_ranks(4, [&](const Communicator& ranks) {
    DistributedSolver solver = factored(ranks, a);
    expect_solves(solver, ranks, a);
    solver.analyse({});
    solver.factor({});
    solver.solve({}, {});
    EXPECT_EQ(solver.inertia(), Inertia{});
  });
}

TEST(Ranks, GiveTheSameBitsAgain) {
  const auto a = random_general<double>(effort(60, 400, 400), 6);
  on_ranks(3, [&](const Communicator& ranks) {
    DistributedSolver first = factored(ranks, a);
    DistributedSolver second = factored(ranks, a);
    const std::vector<double> b = consistent_vector(a);
    const std::vector<double> x = solve_whole(first, ranks, b);
    EXPECT_EQ(solve_whole(second, ranks, b), x);
  });
}

TEST(Ranks, HoldAboutWhatWasPredicted) {
  if (platform().device != Device::cpu) GTEST_SKIP() << "small fronts say little about a GPU";
  const auto a = laplacian(150, 150, 1);
  Options options = tested();
  options.threads = 1;
  SparseSolver<double> alone(options);
  alone.analyse(a);
  const std::vector<RankEstimate> predicted = alone.estimate_ranks(4);
  on_ranks(4, [&](const Communicator& ranks) {
    DistributedSolver<double> solver(ranks, options);
    const auto view = ranks.rank() == 0 ? view_of(a) : SparseView<double>{};
    solver.analyse(view);
    solver.factor(view.values);
    expect_solves(solver, ranks, a);
    solver.refactor(view.values);
    const Report& report = solver.report();
    const auto peak = static_cast<double>(report.rank_peak_bytes.at(ranks.rank()));
    EXPECT_NEAR(static_cast<double>(predicted[ranks.rank()].peak_bytes) / peak, 1, 0.2);
    EXPECT_EQ(report.peak_bytes, std::ranges::max(report.rank_peak_bytes));
  });
  EXPECT_TRUE(fails(Status::invalid_input, {"number of ranks"},
                    [&] { static_cast<void>(alone.estimate_ranks(0)); }));
}

TEST(Ranks, FitTheLimitThatOneProcessPredicted) {
  if (platform().device != Device::cpu) GTEST_SKIP() << "A is in host memory";
  constexpr Index n = 3000;
  std::vector<Triplet<double>> arrow{{n - 1, n - 1, n}};
  for (Index i = 0; i < n - 1; ++i)
    arrow.insert(arrow.end(), {{i, i, 2}, {i, n - 1, 1}, {n - 1, i, 1}});
  for (const auto& a : {laplacian(50, 40, 1), from_triplets(n, arrow),
                        random_matrix<double>(random_pattern(400, 6, 1, false), Symmetry::general,
                                              Diagonal::positive, 1)}) {
    Options options = tested();
    options.threads = 1;
    SparseSolver<double> alone(options);
    alone.analyse(a);
    const std::vector<RankEstimate> predicted = alone.estimate_ranks(4);
    on_ranks(4, [&](const Communicator& ranks) {
      Options limited = options;
      limited.memory_limit = predicted[ranks.rank()].peak_bytes;
      const Slab mine(a, {ranks.rank() * a.rows / 4, a.rows / 4});
      DistributedSolver<double> solver(ranks, limited);
      solver.analyse(mine.view(), mine.rows);
      solver.factor(mine.values);
      expect_solves(solver, ranks, a);
      const auto host_peak = static_cast<double>(solver.memory_estimate().host_peak);
      EXPECT_NEAR(static_cast<double>(predicted[ranks.rank()].host_bytes) / host_peak, 1.1, 0.1);
    });
  }
}

TEST(Devices, WorkTogetherBehindASparseSolver) {
  const auto a = random_saddle_point<double>(60, 25, Symmetry::symmetric, 7);
  Options options = tested();
  options.devices = {0, 0};
  std::vector<std::thread::id> announcers;
  options.progress = [&](std::string_view) { announcers.push_back(std::this_thread::get_id()); };
  SparseSolver solver(a, options);
  expect_solves(solver, a);
  EXPECT_GT(announcers.size(), 1U);
  EXPECT_EQ(announcers, std::vector(announcers.size(), std::this_thread::get_id()));
  EXPECT_EQ(solver.inertia(), (Inertia{60, 25, 0}));
  EXPECT_EQ(solver.report().rank_peak_bytes.size(), 2U);
  const auto [device_permanent, device_peak, host_permanent, host_peak] = solver.memory_estimate();
  EXPECT_LE(solver.device_minimum(), device_peak);
  EXPECT_EQ(solver.device_minimum() > 0, platform().device == Device::gpu);
  EXPECT_EQ(solver.report().device, platform().device);

  const auto doubled = changed(a, [](Index, Index, double& v) { v *= 2; });
  solver.refactor(doubled.values);
  expect_solves(solver, doubled);
  solver.set_tolerance(1e-30);
  EXPECT_TRUE(fails(Status::accuracy_not_reached, {}, [&] { expect_solves(solver, doubled); }));
  EXPECT_EQ(solver.report().device, Device::cpu);
  solver.set_tolerance(1e-14);
  solver.factor(a.values);
  expect_solves(solver, a);
  EXPECT_EQ(solver.report().device, platform().device);

  options.progress = [](std::string_view) { throw std::domain_error("the caller's own"); };
  EXPECT_THROW(SparseSolver(a, options), std::domain_error);
  EXPECT_TRUE(fails(Status::invalid_input, {"export factors", "one device"},
                    [&] { static_cast<void>(solver.factorization()); }));
  EXPECT_TRUE(
      fails(Status::invalid_input, {"one device"}, [&] { solver.refactor_async(a.values); }));
  options.devices = {0, 4096};
  options.device = Device::gpu;
  EXPECT_TRUE(fails(Status::device_failure, {"listed"}, [&] { SparseSolver<double>{options}; }));
}

}  // namespace
}  // namespace corbel::test
