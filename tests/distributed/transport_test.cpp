// What the solver's messages carry, and what becomes of a transport that damages them.
#include <thread>

#include "comm/connect.hpp"
#include "comm/threads.hpp"
#include "distributed/ranks.hpp"

namespace corbel::test {
namespace {

/// Shows each message that arrives to `tap`, which may change it.
class Tapped final : public comm::Transport {
 public:
  explicit Tapped(std::unique_ptr<Transport> sound)
      : Transport(sound->traits()), sound_(std::move(sound)) {}

  void send(int to, comm::Tag tag, const void* data, std::size_t bytes) override {
    sound_->send(to, tag, data, bytes);
  }
  std::uint64_t sent(int to) override { return sound_->sent(to); }
  std::optional<comm::Envelope> peek(int from) override { return sound_->peek(from); }
  void take(int from, const comm::Envelope& envelope, void* data,
            const comm::Patience& patience) override {
    sound_->take(from, envelope, data, patience);
    if (tap && data != nullptr && envelope.bytes > 0)
      tap({static_cast<char*>(data), envelope.bytes});
  }
  void idle(const comm::Patience& patience) override { sound_->idle(patience); }
  void abandon() noexcept override { sound_->abandon(); }

  std::function<void(std::span<char>)> tap;

 private:
  std::unique_ptr<Transport> sound_;
};

/// The body sets the tap, so the check at creation has passed.
void on_tapped_ranks(int count, const std::function<void(const Communicator&, Tapped&)>& body) {
  std::vector<std::jthread> threads;
  for (auto& sound : comm::make_thread_transports(count)) {
    threads.emplace_back(
        [&](std::unique_ptr<Tapped> transport) {
          Tapped& tapped = *transport;
          body(comm::connect(std::move(transport), {.device = platform().device}), tapped);
        },
        std::make_unique<Tapped>(std::move(sound)));
  }
}

/// Flips a bit in `length` messages to the victim, from the `first`. Returns whether it had so
/// many.
bool expect_refusal(const SparseMatrix<double>& a, int victim, int first, int length) {
  int seen = 0;
  std::array<std::string, 2> errors;
  on_tapped_ranks(2, [&](const Communicator& ranks, Tapped& transport) {
    transport.tap = [&, is_victim = ranks.rank() == victim](std::span<char> message) {
      if (is_victim && ++seen > first && seen <= first + length) message[message.size() / 2] ^= 4;
    };
    try {
      DistributedSolver solver = factored(ranks, a);
      expect_solves(solver, ranks, a);
    } catch (const Error& error) {
      EXPECT_EQ(error.status(), Status::communication_failure) << error.what();
      errors.at(ranks.rank()) = error.what();
    }
  });
  for (const std::string& error : errors) {
    EXPECT_EQ(mentions({error}, "intact"), seen > first) << "message " << first << ": " << error;
  }
  return seen > first;
}

TEST(Transport, ThatDamagesAnyOneMessageIsNamedOnAllRanks) {
  const auto a = random_general<double>(60, 1);
  const int step = platform().device == Device::cpu || is_long_run() ? 1 : 23;
  for (const int victim : {0, 1}) {
    int message = 0;
    while (expect_refusal(a, victim, message, 1)) message += step;
    EXPECT_GT(message, 50);
  }
}

TEST(Transport, ThatFailsForGoodIsNamedOnAllRanks) {
  const auto a = random_general<double>(60, 1);
  for (int message = 0; expect_refusal(a, 0, message, 1 << 20);) message += 61;
}

/// Rank 1 gets damaged copies of `length` gathers, from the `first`. Returns whether it had so
/// many.
bool expect_agreement_over_allgather(const SparseMatrix<double>& a, int first, int length) {
  int seen = 0;
  std::array<std::string, 3> errors;
  on_ranks(3, [&](const Communicator& threads) {
    bool is_armed = false;
    const Allgather faulty = [&](const void* mine, void* all, std::size_t bytes) {
      threads.all_gather(mine, all, bytes);
      if (is_armed && ++seen > first && seen <= first + length) {
        static_cast<char*>(all)[seen * 7 % bytes] ^= 4;
      }
      return [] { return true; };
    };
    const auto ranks =
        Communicator::from_allgather(threads.rank(), 3, faulty, {.device = Device::cpu});
    is_armed = ranks.rank() == 1;
    try {
      DistributedSolver solver = factored(ranks, a);
      expect_solves(solver, ranks, a);  // the damage was to bytes that are for others
    } catch (const Error& error) {
      EXPECT_TRUE(mentions({error.what()}, "intact")) << error.what();
      errors.at(ranks.rank()) = to_string(error.status());
    }
  });
  EXPECT_EQ(std::ranges::count(errors, errors[0]), 3) << "gather " << first;
  return seen > first;
}

TEST(Transport, OfAnAllgatherThatFailsOnOneRankLeavesNoneWaiting) {
  if (platform().device != Device::cpu) GTEST_SKIP() << "it carries host data";
  const auto a = random_general<double>(30, 1);
  for (const int length : {1, 1 << 20}) {
    int gather = 0;
    while (expect_agreement_over_allgather(a, gather, length)) gather += is_long_run() ? 1 : 19;
    EXPECT_GT(gather, 50);
  }
}

/// Each value has 16 bytes, and its column index and its magnitude 4 each.
TEST(Transport, BringsRankZeroTheGraphAndMagnitudesButNoValues) {
  if (platform().device != Device::cpu) GTEST_SKIP() << "the analysis is the same";
  constexpr Index n = 2000;
  constexpr Index reach = 20;
  for (const double diagonal : {100.0, 0.0}) {
    std::vector<Triplet<Complex>> entries;
    for (Index i = 0; i < n; ++i) {
      for (Index j = std::max(i - reach, 0); j < std::min(i + reach, n); ++j) {
        entries.push_back({i, j, i == j ? diagonal : Complex(1, j % 7 / 7.0)});
      }
    }
    const auto a = from_triplets(n, std::move(entries));
    Offset bytes = 0;
    on_tapped_ranks(4, [&](const Communicator& ranks, Tapped& transport) {
      if (ranks.rank() == 0) transport.tap = [&](auto message) { bytes += std::ssize(message); };
      const Slab mine(a, {ranks.rank() * n / 4, n / 4});
      DistributedSolver<Complex> solver(ranks, tested());
      solver.analyse(mine.view(), mine.rows);
      EXPECT_EQ(mentions(solver.report().steps, "matching"), diagonal == 0);
    });
    // The graph comes once for the analysis, and once for a matching.
    const double per_entry = static_cast<double>(bytes) / (0.75 * std::ssize(a.values));
    EXPECT_NEAR(per_entry, diagonal == 0 ? 12 : 4, 3);
  }
}

}  // namespace
}  // namespace corbel::test
