// What each rank spends: against its forecast, against the other ranks, and under limits.
#include "numeric/distributed/trial.hpp"

namespace corbel::test {
namespace {

Offset peak_of(const Outcome<double>& outcome, int rank) {
  return device == Device::cpu ? outcome.host_peaks[rank] : outcome.memory[rank].device_peak;
}

double ratio(auto x, auto y) { return static_cast<double>(x) / static_cast<double>(y); }

TEST(Fronts, SpendWhatWasForecast) {
  if (emulated) GTEST_SKIP() << "too large for the emulator";
  const Index side = device == Device::cpu ? 22 : 36;
  for (const auto& [method, ranks] :
       {std::pair{Method::cholesky, 4}, {Method::ldlt, 3}, {Method::lu, 4}}) {
    const auto outcome = run(
        easy_matrix<double>(grid_pattern(side, side, side), method, 1),
        {.method = method, .pivoting = Pivoting::local, .ranks = ranks, .depth = 0, .vectors = 1});
    for (int rank = 0; rank < ranks; ++rank) {
      SCOPED_TRACE(testing::Message() << "rank " << rank << " of " << ranks);
      const ShareForecast& forecast = outcome.forecasts[rank];
      EXPECT_NEAR(ratio(peak_of(outcome, rank), forecast.factor_bytes), 1, 0.15);
      // On fronts this small, tiles that cross the diagonal add a tenth.
      EXPECT_NEAR(ratio(outcome.efforts[rank].flops, forecast.flops), 1, 0.2);
      EXPECT_NEAR(ratio(outcome.efforts[rank].sent_bytes, forecast.sent_bytes), 1, 0.25);
    }
  }
}

TEST(Fronts, LeaveNoRankAWholeFront) {
  if (emulated) GTEST_SKIP() << "too large for the emulator";
  constexpr Index n = 1200;
  for (const Method method : {Method::cholesky, Method::lu}) {
    const auto outcome =
        run(easy_matrix<double>(dense_pattern(n), method, 1),
            {.method = method, .ranks = 6, .depth = 0, .ordering = Ordering::given, .vectors = 1});
    EXPECT_LE(outcome.backward_error, without_growth * epsilon<double>);
    const double factor_bytes = (method == Method::lu ? 8.0 : 4.0) * n * n;
    for (int rank = 0; rank < 6; ++rank)
      EXPECT_LT(ratio(peak_of(outcome, rank), factor_bytes), 0.9);
  }
}

TEST(Fronts, FailAlikeWhereverOneRankRunsOutOfMemory) {
  if (device != Device::cpu) GTEST_SKIP() << "the limit is the host's";
  const auto a = random_matrix<double>(small_grid(), Symmetry::symmetric, Diagonal::zero, 1);
  Trial trial{.method = Method::ldlt, .ranks = 3};
  const Outcome<double> free = run(a, trial);
  for (const int tenths : {1, 3, 5, 7}) {
    trial.host_limit = free.host_peaks[1] * tenths / 10;
    const Outcome<double> outcome = run(a, trial);
    EXPECT_NE(outcome.errors[0].find("memory limit"), std::string::npos);
    EXPECT_EQ(outcome.errors, std::vector(3, outcome.errors[0]));
    EXPECT_EQ(outcome.solutions[0].values, free.solutions[0].values);
  }
}

TEST(Fronts, StayWithinADeviceLimit) {
  if (device == Device::cpu) GTEST_SKIP() << "the limit is a GPU's";
  for (const Method method : {Method::cholesky, Method::ldlt, Method::lu}) {
    const Pattern pattern = emulated ? grid_pattern(8, 7, 6) : grid_pattern(30, 30, 30);
    const auto a = easy_matrix<double>(pattern, method, 1);
    Trial trial{.method = method,
                .pivoting = method == Method::ldlt ? Pivoting::delayed : Pivoting::local,
                .ranks = 2,
                .depth = 2,
                .block = emulated ? 8 : 64};
    const Outcome<double> free = run(a, trial);
    const Offset peak = std::max(free.memory[0].device_peak, free.memory[1].device_peak);
    EXPECT_EQ(free.memory[0].spilled + free.memory[1].spilled, 0);
    for (const double share : {0.9, 0.5, 0.1}) {
      SCOPED_TRACE(share);
      trial.device_limit = static_cast<Offset>(share * static_cast<double>(peak));
      const Outcome<double> outcome = run(a, trial);
      EXPECT_LE(outcome.backward_error, without_growth * epsilon<double>);
      EXPECT_GT(outcome.memory[0].spilled + outcome.memory[1].spilled, 0);
      for (const auto& use : outcome.memory) EXPECT_LE(use.device_peak, trial.device_limit);
      if (trial.pivoting == Pivoting::delayed) continue;
      for (const int rank : {0, 1})
        EXPECT_LE(ratio(outcome.memory[rank].spilled, outcome.forecasts[rank].host_bytes), 1.5);
    }
  }
}

TEST(Fronts, NameAFailedPivotWithinTheMemoryOfASuccess) {
  auto a = easy_matrix<double>(small_grid(), Method::cholesky, 1);
  const Trial trial{.ranks = 1};
  const Offset peak = peak_of(run(a, trial), 0);
  change_entries(a, [](Index i, Index j, double& x) { x = i == j && i % 5 == 0 ? -1 : x; });
  const Outcome<double> failed = run(a, trial);
  EXPECT_NE(failed.summary.failed_position, none);
  EXPECT_LE(peak_of(failed, 0), peak);
}

}  // namespace
}  // namespace corbel::test
