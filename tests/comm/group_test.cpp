// Collective operations and failures, in host memory, over every transport.
#include "comm/group.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <numeric>

#include "comm/transport.hpp"
#include "ranks.hpp"

namespace corbel::test {
namespace {

using comm::Group;
using comm::together;
using Numbers = std::vector<std::int64_t>;

Numbers numbers(std::size_t count, int seed) {
  Numbers result(count);
  std::iota(result.begin(), result.end(), std::int64_t{seed} << 32);
  return result;
}

class GroupTest : public OnRanks {
 protected:
  static void in_group(int ranks, const std::function<void(const Group&)>& body) {
    on_ranks(ranks, [&](const Communicator& c) { together(c, [&] { body(Group(c)); }); });
  }
};

TEST_P(GroupTest, BroadcastsAndGathersAmongAnyNumberOfRanks) {
  for (int ranks = 1; ranks <= most_ranks; ++ranks) {
    in_group(ranks, [&](const Group& world) {
      for (const std::size_t count : {0, 1, 1000}) {
        for (int root = 0; root < ranks; ++root) {
          Numbers data = numbers(count, world.rank());
          world.broadcast(data.data(), count, root);
          EXPECT_TRUE(data == numbers(count, root));
        }
      }
      std::vector<int> expected(ranks);
      std::iota(expected.begin(), expected.end(), 0);
      EXPECT_TRUE(world.all_gather(world.rank()) == expected);
    });
  }
}

TEST_P(GroupTest, ReducesInTheOrderOfTheRanks) {
  struct Digits {
    int value;
    int scale;
  };
  const auto append = [](Digits a, Digits b) {
    return Digits{a.value * b.scale + b.value, a.scale * b.scale};
  };
  for (int ranks = 1; ranks <= most_ranks; ++ranks) {
    const int expected = std::stoi(std::string("12345").substr(0, ranks));
    in_group(ranks, [&](const Group& world) {
      for (const std::size_t count : {1, 3000}) {
        std::vector<Digits> all(count, {world.rank() + 1, 10});
        std::vector<Digits> at_root = all;
        world.all_reduce(all.data(), count, append);
        world.reduce(at_root.data(), count, ranks / 2, append);
        EXPECT_EQ(all.back().value, expected);
        EXPECT_EQ(at_root.back().value, world.rank() == ranks / 2 ? expected : world.rank() + 1);
      }
    });
  }
}

TEST_P(GroupTest, OverlapsBroadcastsAlongRowsAndColumns) {
  in_group(4, [](const Group& world) {
    const int i = world.rank() / 2;
    const int j = world.rank() % 2;
    const Group row = world.subgroup(std::vector{2 * i, 2 * i + 1});
    const Group column = world.subgroup(std::vector{j + 2, j});
    constexpr std::size_t count = 20000;
    Numbers first = numbers(count, world.rank());
    Numbers second = first;
    Numbers third = first;
    comm::Request a = row.start_broadcast(first.data(), count, 0);
    comm::Request b = column.start_broadcast(second.data(), count, 0);
    {
      const comm::Request ends_with_its_scope = row.start_broadcast(third.data(), count, 1);
      world.progress();
      world.barrier();
    }
    EXPECT_TRUE(third == numbers(count, 2 * i + 1));
    b.wait();
    a.wait();
    EXPECT_TRUE(first == numbers(count, 2 * i));
    EXPECT_TRUE(second == numbers(count, j + 2));
  });
}

TEST_P(GroupTest, SendsLongMessagesInParts) {
  // On request, more than 2^31 bytes.
  const std::size_t bytes =
      std::getenv("CORBEL_TEST_HUGE") != nullptr ? std::size_t{1} << 31 : 2 * comm::part_bytes;
  in_group(2, [&](const Group& world) {
    for (const std::size_t count : {bytes / 8, bytes / 8 + 1}) {
      Numbers data = numbers(count, world.rank());
      world.broadcast(data.data(), count, 1);
      std::int64_t next = std::int64_t{1} << 32;
      EXPECT_TRUE(std::ranges::all_of(data, [&](std::int64_t x) { return x == next++; }));
    }
  });
}

/// Steps like a factorization's, with look-ahead. Calls `step` before each operation.
void pretend_to_factor(const Group& world, const std::function<void()>& step) {
  const Group pair = world.subgroup(std::vector{world.rank() & 2, world.rank() | 1});
  constexpr std::size_t count = 10000;
  for (int k = 0; k < 2; ++k) {
    Numbers panel = numbers(count, world.rank());
    Numbers other(count);
    step();
    comm::Request ahead = world.start_broadcast(panel.data(), count, k);
    step();
    int ones = 1;
    world.sum(&ones, 1);
    EXPECT_EQ(ones, 4);
    step();
    ahead.wait();
    step();
    pair.swap(panel.data(), other.data(), count, 1 - pair.rank());
    EXPECT_TRUE(other == numbers(count, k));
  }
  step();
}

TEST_P(GroupTest, AFailureAtAnyStepOfAnyRankReachesAllAndDoesNoHarm) {
  on_ranks(4, [](const Communicator& communicator) {
    const Group world(communicator);
    for (int culprit = 0; culprit < 4; ++culprit) {
      for (int failing_step = 0; failing_step < 9; ++failing_step) {
        int steps = 0;
        const auto step = [&] {
          if (world.rank() == culprit && steps++ == failing_step) throw std::bad_alloc();
        };
        expect_error(Status::out_of_memory, "on rank " + std::to_string(culprit),
                     [&] { together(communicator, [&] { pretend_to_factor(world, step); }); });
      }
    }
    together(communicator, [&] { pretend_to_factor(world, [] {}); });
  });
}

TEST_P(GroupTest, TheLowestRankThatFailedByItselfIsHeard) {
  on_ranks(4, [](const Communicator& communicator) {
    const auto routine = [&] {
      if (communicator.rank() == 2) throw SingularError("two");
      if (communicator.rank() == 3) throw DeviceError("three");
      together(communicator, [&] { Group(communicator).barrier(); });
    };
    EXPECT_THROW(together(communicator, routine), SingularError);
    expect_error(Status::singular, "on rank 2: two", [&] { together(communicator, routine); });
  });
}

TEST_P(GroupTest, AnAgreedErrorMayBeCaught) {
  in_group(3, [](const Group& world) {
    expect_error(Status::device_failure, "on rank 1: lost", [&] {
      world.agree([&] {
        if (world.rank() == 1) throw DeviceError("lost");
      });
    });
    world.agree([] {});
  });
}

TEST_P(GroupTest, RanksThatDifferAreTold) {
  on_ranks(3, [](const Communicator& communicator) {
    const Group world(communicator);
    const bool is_odd = world.rank() == 2;
    const auto expect = [&](const char* text, const std::function<void()>& routine) {
      expect_error(Status::invalid_input, text, [&] { together(communicator, routine); });
    };
    expect("getrf: n is 5 on rank 0 but 6 on rank 2", [&] {
      world.require_same("getrf", {{"m", 4}, {"n", is_odd ? 6 : 5}});
    });
    expect("different routines", [&] { world.require_same(is_odd ? "getrf" : "potrf", {}); });
    Numbers data(9000);
    expect("not of the length", [&] { world.broadcast(data.data(), is_odd ? 10 : 9000, 0); });
    expect("rank 2 left the routine", [&] {
      if (!is_odd) world.broadcast(data.data(), data.size(), 2);
    });
    expect("no rank 3", [&] { world.broadcast(data.data(), 1, 3); });
  });
}

INSTANTIATE_TEST_SUITE_P(Over, GroupTest, testing::ValuesIn(carriers()), carrier_name);

}  // namespace
}  // namespace corbel::test
