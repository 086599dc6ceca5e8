// A CPU schedule is replayed, to see that it keeps the tree's order and never overlaps two blocks.
#include "numeric/cpu/schedule.hpp"

#include <gtest/gtest.h>

#include "support/patterns.hpp"
#include "symbolic/analysis.hpp"

namespace corbel::test {
namespace {

/// Who touched a place last. Two jobs of one stage must never touch the same place.
struct Touch {
  Index front = none;
  Index stage = none;
  int lane = 0;
};

void replay(const Structure& structure, const cpu::Schedule& schedule) {
  const auto layout =
      cpu::lay_out_blocks(structure, schedule, [](Index updates) { return updates; });
  std::vector<Touch> places(layout.size);
  std::vector<Touch> runs(structure.fronts());
  const auto precedes = [](const Touch& earlier, const Touch& now) {
    return earlier.stage < now.stage || earlier.lane == now.lane;
  };
  const auto run = [&](const Touch& now) {
    ASSERT_EQ(runs[now.front].front, none);
    runs[now.front] = now;
    for (Index i = 0; i < structure.updates(now.front); ++i) {
      Touch& place = places.at(layout.offsets[now.front] + i);
      ASSERT_TRUE(precedes(place, now));
      place = now;
    }
    for (const Index child : structure.children(now.front)) {
      ASSERT_TRUE(runs[child].front == child && precedes(runs[child], now));
      for (Index i = 0; i < structure.updates(child); ++i) {
        Touch& place = places[layout.offsets[child] + i];
        ASSERT_EQ(place.front, child);
        place = {none, now.stage, now.lane};
      }
    }
  };
  for (Index stage = 0; stage < schedule.stages(); ++stage) {
    ASSERT_LE(schedule.jobs(stage), schedule.lanes);
    for (int lane = 0; lane < schedule.jobs(stage); ++lane) {
      for (const Index f : schedule.job(stage, lane))
        ASSERT_NO_FATAL_FAILURE(run({f, stage, lane}));
    }
  }
  EXPECT_EQ(std::ssize(schedule.fronts), structure.fronts());
}

TEST(CpuSchedule, IsSafeForAnyTreeAndThreadCount) {
  for (const Pattern& pattern : {grid_pattern(14, 14, 14), grid_pattern(20000, 1), Pattern{},
                                 random_pattern(6000, 2, 1), random_pattern(9000, 0, 2)}) {
    for (const Device device : {Device::cpu, Device::gpu}) {
      const Structure structure = analyse_pattern(pattern, {.device = device}).structure;
      for (const int threads : {1, 2, 7, 200})
        replay(structure, cpu::make_schedule(structure, threads));
    }
  }
}

TEST(CpuSchedule, GivesEveryThreadSubtrees) {
  const Structure structure = analyse_pattern(grid_pattern(20, 20, 20), {}).structure;
  EXPECT_EQ(cpu::make_schedule(structure, 1).stages(), 1);
  EXPECT_EQ(cpu::make_schedule(structure, 8).jobs(0), 8);
}

}  // namespace
}  // namespace corbel::test
