// The shared matrices from applications on 1 to 4 ranks. --gtest_output records each backward
// error.
#include "distributed/ranks.hpp"
#include "support/manifest.hpp"
#include "support/shared.hpp"

namespace corbel::test {
namespace {

template <Scalar T>
void check_shared(const ManifestRecord& record, int count) {
  const std::string& path = record.at("path");
  const auto a = read_matrix<T>(shared_directory() / "matrices" / path);
  on_ranks(count, [&](const Communicator& ranks) {
    SCOPED_TRACE(path);
    DistributedSolver solver = factored(ranks, a);
    expect_solves(solver, ranks, a);
    if (ranks.rank() == 0) {
      testing::Test::RecordProperty(std::filesystem::path(path).stem().stem(),
                                    testing::PrintToString(solver.report().backward_error));
    }
    if (rank_is_unclear(record)) return;
    EXPECT_EQ(solver.report().device, platform().device);
    EXPECT_EQ(solver.report().rank_deficiency > 0, path.starts_with("singular/"));
    if (path.starts_with("singular/")) {
      EXPECT_TRUE(fails(Status::singular, {},
                        [&] { solve_whole(solver, ranks, random_vector<T>(a.rows, 1)); }));
    }
    if (const std::optional<Inertia> inertia = inertia_in(record)) {
      EXPECT_EQ(solver.inertia(), *inertia);
    }
  });
}

class SharedMatricesOnRanks : public testing::TestWithParam<int> {};

/// A short run takes the light ones, each on one number of ranks. A long run takes all on each.
TEST_P(SharedMatricesOnRanks, AgreeWithTheirManifest) {
  CORBEL_SKIP_WITHOUT_SHARED();
  const int count = GetParam();
  int turn = 0;
  for (const ManifestRecord& record : read_manifest()) {
    if (std::stol(record.at("stored_nnz")) > effort(1'000, 30'000, 10'000'000)) continue;
    if (1 + ++turn % 4 != count && !is_long_run()) continue;
    try {
      record.at("kind").starts_with("complex") ? check_shared<Complex>(record, count)
                                               : check_shared<double>(record, count);
    } catch (const Error& error) {
      ADD_FAILURE() << record.at("path") << ": " << error.what();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, SharedMatricesOnRanks, testing::Range(1, 5),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace corbel::test
