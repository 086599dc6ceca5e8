#include "comm/self_check.hpp"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "comm/endpoint.hpp"
#include "comm/gpu.hpp"
#include "comm/group.hpp"
#include "comm/nccl.hpp"
#include "core/system_decoy.hpp"

namespace corbel::comm {
namespace {

/// 96 KiB. MPIs send messages above 64 KiB by another protocol, which can be broken on its own.
constexpr std::size_t long_count = 12 << 10;
constexpr std::size_t short_count = 8;
constexpr std::size_t buffer_bytes = long_count * sizeof(double);

/// Whole numbers, so that sums are exact.
std::vector<double> pattern(int seed, std::size_t count) {
  std::vector<double> numbers(count);
  for (std::size_t i = 0; i < count; ++i) {
    numbers[i] = static_cast<double>((i + 1) * 7919 * (seed + 1) % 1000003);
  }
  return numbers;
}

/// Two buffers of the kind under test.
class Bench {
 public:
  Bench(Endpoint& endpoint, bool on_device) : endpoint_(endpoint) {
    if (!on_device) {
      memory_ = std::shared_ptr<double[]>(new double[2 * long_count]);
      return;
    }
    // The driver gives an allocation of this size pages of its own.
    constexpr std::size_t own_pages_bytes = std::size_t{2} << 20;
    memory_ = gpu::allocate(own_pages_bytes);
    stream_ = gpu::make_stream();
    place_ = {true, stream_.get()};
    if (endpoint.route.direct) {
      decoy_ = std::make_shared<system::Decoy>(memory_.get(), 2 * buffer_bytes);
    }
  }
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench() {
    // Freeing device memory would wait for a kernel that may never end.
    if (place_.on_device && std::uncaught_exceptions() > exceptions_ && endpoint_.route.nccl) {
      endpoint_.route.nccl->abort();
    }
    if (!endpoint_.is_broken() && !is_stuck_) return;
    keep_forever(memory_);
    keep_forever(decoy_);
  }

  [[nodiscard]] Place place() const { return place_; }
  [[nodiscard]] double* buffer(int which) const {
    return static_cast<double*>(memory_.get()) + which * long_count;
  }

  void fill(int which, const std::vector<double>& numbers) const {
    if (place_.on_device) {
      gpu::copy_and_finish(buffer(which), numbers.data(), numbers.size() * sizeof(double),
                           place_.stream);
    } else {
      std::ranges::copy(numbers, buffer(which));
    }
  }

  bool holds(int which, const std::vector<double>& expected, const std::string& carrier) {
    if (!place_.on_device) return std::equal(expected.begin(), expected.end(), buffer(which));
    // Half, so that the other ranks are still waiting to hear of it.
    for (const Patience patience{endpoint_.timeout / 2}; !gpu::is_finished(place_.stream);) {
      if (patience.is_spent()) {
        is_stuck_ = true;
        throw CommunicationError(
            fmt::format("{}: device data did not arrive in {:g} s", carrier, patience.limit));
      }
      pause_polling(patience);
    }
    std::vector<double> found(expected.size());
    gpu::copy_and_finish(found.data(), buffer(which), found.size() * sizeof(double), place_.stream);
    return found == expected;
  }

 private:
  Endpoint& endpoint_;
  std::shared_ptr<void> memory_;
  std::shared_ptr<system::Decoy> decoy_;
  std::shared_ptr<CUstream_st> stream_;
  Place place_;
  bool is_stuck_ = false;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace

void check_delivery(const Communicator& communicator, bool on_device, const std::string& carrier) {
  together(communicator, [&] {
    const Group world(communicator);
    const int rank = world.rank();
    const int size = world.size();
    Bench bench(*communicator.endpoint(), on_device);
    const auto expect = [&](int which, const std::vector<double>& numbers, const char* what) {
      if (bench.holds(which, numbers, carrier)) return;
      throw CommunicationError(
          fmt::format("{}: {} of {} memory did not arrive intact; try another transport or network",
                      carrier, what, on_device ? "device" : "host"));
    };

    const int before = (rank + size - 1) % size;
    bench.fill(0, pattern(rank, long_count));
    bench.fill(1, std::vector<double>(long_count));
    const Outgoing out{(rank + 1) % size, bench.buffer(0), buffer_bytes};
    const Incoming in{before, bench.buffer(1), buffer_bytes};
    world.exchange({&out, 1}, {&in, 1}, bench.place());
    expect(1, pattern(before, long_count), "a message");

    world.broadcast(bench.buffer(0), long_count, 0, bench.place());
    expect(0, pattern(0, long_count), "a broadcast");

    std::vector<double> sum(short_count);
    for (int peer = 0; peer < size; ++peer) {
      std::ranges::transform(sum, pattern(peer, short_count), sum.begin(), std::plus());
    }
    bench.fill(0, pattern(rank, short_count));
    world.sum(bench.buffer(0), short_count, bench.place());
    expect(0, sum, "a sum");
  });
}

}  // namespace corbel::comm
