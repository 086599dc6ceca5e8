// Device data, over every transport, by the route that the communicator chooses.
#include "device_test.hpp"

#include <numeric>

#include "comm/gpu.hpp"
#include "comm/group.hpp"

namespace corbel::test {

void exercise_device_data(const Communicator& communicator) {
  const comm::Group world(communicator);
  const auto stream = comm::gpu::make_stream();
  const comm::Place place{true, stream.get()};
  constexpr std::size_t count = 1'100'000;  // more than one part
  const auto memory = comm::gpu::allocate(2 * count * sizeof(int));
  int* first = static_cast<int*>(memory.get());
  int* second = first + count;
  std::vector<int> host(count);
  const auto fill = [&](int* device, int start) {
    std::iota(host.begin(), host.end(), start);
    comm::gpu::copy_and_finish(device, host.data(), count * sizeof(int), place.stream);
  };
  const auto holds = [&](const int* device, std::size_t length, int start, int step) {
    comm::gpu::copy_and_finish(host.data(), device, length * sizeof(int), place.stream);
    for (std::size_t i = 0; i < length; ++i, start += step) {
      if (host[i] != start) return false;
    }
    return true;
  };

  const int size = world.size();
  for (const int culprit : {0, size - 1, -1}) {
    const auto routine = [&] {
      fill(first, world.rank());
      fill(second, world.rank());
      comm::Request ahead = world.start_broadcast(first, count, size - 1, place);
      if (world.rank() == culprit) throw MemoryError("full");
      world.all_gather(second + world.rank(), second, 1, place);
      EXPECT_TRUE(holds(second, size, 0, 2));
      world.sum(second + size, 100, place);
      EXPECT_TRUE(holds(second + size, 100, size * size + size * (size - 1) / 2, size));
      ahead.wait();
      EXPECT_TRUE(holds(first, count, size - 1, 1));
    };
    if (culprit < 0) {
      comm::together(communicator, routine);
    } else {
      expect_error(Status::out_of_memory, "full", [&] { comm::together(communicator, routine); });
    }
    comm::gpu::finish(place.stream);
  }
}

namespace {

using DeviceTest = OnRanks;

TEST_P(DeviceTest, DataArriveAndFailuresReachAll) {
  if (comm::gpu::count() == 0) GTEST_SKIP() << "no GPU";
  on_ranks(3, exercise_device_data, Device::gpu);
}

INSTANTIATE_TEST_SUITE_P(Over, DeviceTest, testing::ValuesIn(carriers()), carrier_name);

}  // namespace
}  // namespace corbel::test
