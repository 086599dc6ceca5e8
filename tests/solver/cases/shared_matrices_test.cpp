// The shared matrices from applications, against their manifest. A short run takes the light ones.
#include "solver/fixture.hpp"
#include "solver/ladder.hpp"
#include "solver/refinement.hpp"
#include "solver/system.hpp"
#include "support/manifest.hpp"
#include "support/shared.hpp"

namespace corbel::test {
namespace {

template <class T>
void check_matrix(const ManifestRecord& record) {
  const std::string& path = record.at("path");
  const auto a = read_matrix<T>(shared_directory() / "matrices" / path);
  SparseSolver solver(a, tested());
  expect_solves(solver, a);
  expect_solves(solver, a, consistent_vector(a, Operation::transpose), Operation::transpose);
  if (rank_is_unclear(record)) return;
  EXPECT_EQ(solver.report().device, platform().device);

  const std::vector<T> b = random_vector<T>(a.rows, 1);
  if (path.starts_with("singular/")) {
    EXPECT_GT(solver.report().rank_deficiency, 0);
    EXPECT_TRUE(fails(Status::singular, {}, [&] { static_cast<void>(solver.solve(b)); }));
  } else {
    EXPECT_EQ(solver.report().rank_deficiency, 0);
    expect_solves(solver, a, b);
  }
  if (const std::optional<Inertia> inertia = inertia_in(record)) {
    EXPECT_EQ(solver.inertia(), *inertia);
  }
  if (record.at("positive_definite") == "yes") {
    EXPECT_EQ(solver.report().kind, Kind::spd);
  }
}

TEST(SharedMatrices, AgreeWithTheirManifest) {
  CORBEL_SKIP_WITHOUT_SHARED();
  const std::vector<ManifestRecord> records = read_manifest();
  ASSERT_FALSE(records.empty());
  for (const ManifestRecord& record : records) {
    if (std::stol(record.at("stored_nnz")) > effort(3'000, 70'000, 10'000'000)) continue;
    SCOPED_TRACE(record.at("path"));
    try {
      if (record.at("kind").starts_with("complex")) {
        check_matrix<Complex>(record);
      } else {
        check_matrix<double>(record);
      }
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

/// Its norm is 1e20, so a normwise backward error passes almost any x.
TEST(SharedMatrices, TheCheckRejectsAMostlyZeroedSolution) {
  CORBEL_SKIP_WITHOUT_SHARED();
  const auto a = read_matrix<double>(shared_directory() / "matrices/general/bips98_606.mtx.gz");
  const std::vector<double> exact(a.rows, 1);
  const std::vector<double> b = multiply(a, DenseMatrix<double>{a.rows, 1, exact}).values;
  std::vector<double> zeroed(a.rows, 0);
  changed(a, [&](Index, Index j, double value) {
    if (std::abs(value) > 1e4) zeroed[j] = 1;
  });
  ASSERT_GT(std::ranges::count(zeroed, 0), a.rows * 3 / 4);
  ASSERT_LE(relative_difference(multiply(a, DenseMatrix<double>{a.rows, 1, zeroed}).values, b),
            1e-14);

  // No public call takes an x to check, so this one goes to the solver's parts.
  const Settings settings(tested(), std::numeric_limits<double>::epsilon());
  Report report;
  System<double> system(make_problem(view_of(a).pattern, false, settings), a.values, settings,
                        report);
  Ladder<double>(system, settings, report).factor(a.values, Start::as_analysed);
  Workbench<double>& workbench = system.workbench();
  const auto error_for = [&](const std::vector<double>& x) {
    workbench.copy({b.data(), a.rows}, workbench.b.reserve(1));
    workbench.copy({x.data(), a.rows}, workbench.x.reserve(1));
    return error_of(workbench.executor
                        ->residual(Operation::none, workbench.b.reserve(1), workbench.x.reserve(1),
                                   workbench.r.reserve(1))
                        .front());
  };
  EXPECT_LE(error_for(exact), 1e-14);
  EXPECT_GT(error_for(zeroed), 1e-2);
}

}  // namespace
}  // namespace corbel::test
