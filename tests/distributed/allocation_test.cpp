// Fails the k-th host or device allocation of one rank: the same MemoryError on all, no hang, no
// leak, and a solver that still works.
#include <cstdlib>

#include "distributed/ranks.hpp"
#include "emulator/control.hpp"
#include "solver/failing_new.hpp"

namespace corbel::test {
namespace {

constexpr int rank_count = 3;
constexpr Index n = 40;

/// A short run skips allocations, by a step that shares no factor with the lengths of loops.
int step_of(int usual) { return std::getenv("CORBEL_LONG_TESTS") != nullptr ? 1 : usual; }

/// Goes through every phase. A call that runs out of memory is made once more, and must then work.
/// The determinant calls for new factors, in full precision. The victim's thread is the only one
/// whose host allocations count.
int count_failures(const SparseMatrix<double>& a, Device device, int victim) {
  const std::vector<double> b = consistent_vector(a);
  std::array<std::vector<std::string>, rank_count> errors;
  const auto run = [&](const Communicator& ranks) {
    const Slab mine(a, uneven_range(n, ranks));
    std::vector<double> x(n);
    std::optional<DistributedSolver<double>> solver;
    const auto twice = [&](const auto& call) {
      try {
        is_marked = ranks.rank() == victim;
        call();
      } catch (const MemoryError& error) {
        is_marked = false;
        errors.at(ranks.rank()).emplace_back(error.what());
        call();
      }
      is_marked = false;
    };
    twice([&] {
      solver.emplace(ranks, Options{.device = device, .precision = Precision::mixed, .threads = 1});
    });
    twice([&] { solver->analyse(mine.view(), mine.rows); });
    twice([&] { solver->factor(mine.values); });
    twice([&] { static_cast<void>(solver->log_determinant()); });
    twice([&] {
      solver->solve({b.data() + mine.rows.first, mine.rows.count}, mine.rows.first, {x.data(), n},
                    0);
    });
    EXPECT_LE(backward_error(a, b, x), 1e-14);
  };
  run_on_threads(rank_count, run, {.device = Device::cpu});
  for (const auto& seen : errors) EXPECT_EQ(seen, errors[0]);
  return static_cast<int>(errors[0].size());
}

std::vector<SparseMatrix<double>> matrices() {
  return {random_spd<double>(n, 1), random_general<double>(n, 1)};
}

TEST(FailedAllocationOnOneRank, OfTheHost) {
  spares_unmarked = true;
  for (const auto& a : matrices()) {
    count_failures(a, Device::cpu, 0);  // for whatever is allocated once in a process
    for (const int victim : {0, 2}) {
      int failures = 0;
      for (std::int64_t k = 0; !HasFailure(); k += step_of(53)) {
        SCOPED_TRACE(testing::Message() << "allocation " << k << " of rank " << victim);
        const std::int64_t before = live_blocks;
        countdown = k;
        failures += count_failures(a, Device::cpu, victim);
        const bool has_failed = countdown.exchange(-1) < 0;
        EXPECT_EQ(live_blocks - before, 0);
        if (!has_failed) break;
      }
      EXPECT_GT(failures, 30);
    }
  }
}

TEST(FailedAllocationOnOneRank, OfTheDevice) {
  for (const auto& a : matrices()) {
    int failures = 0;
    for (std::int64_t k = 0; !HasFailure(); k += step_of(3)) {
      SCOPED_TRACE(testing::Message() << "allocation " << k);
      const emulator::Counts before = emulator::counts();
      const emulator::ScopedSettings failing({.failing_allocation = k});
      failures += count_failures(a, Device::gpu, none);
      EXPECT_EQ(emulator::counts().live_allocations, before.live_allocations);
      if (emulator::counts().allocations - before.allocations <= k) break;
    }
    EXPECT_GT(failures, 0);
  }
}

}  // namespace
}  // namespace corbel::test
