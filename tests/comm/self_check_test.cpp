// Broken transports are named at creation, and device data take the best route that works.
#include <cstdlib>
#include <cstring>
#include <thread>

#include <cuda_runtime.h>
#include <sys/mman.h>

#include "comm/connect.hpp"
#include "comm/group.hpp"
#include "comm/nccl.hpp"
#include "comm/threads.hpp"
#include "core/system_decoy.hpp"
#include "device_test.hpp"
#include "emulator/control.hpp"
#include "fake_nccl.hpp"

namespace corbel::test {
namespace {

using comm::Transport;

enum class Fault { none, corrupts_long, corrupts_all, corrupts_device, silent };

bool is_on_device(const void* data) {
  cudaPointerAttributes attributes{};
  cudaPointerGetAttributes(&attributes, data);
  return attributes.type == cudaMemoryTypeDevice;
}

/// Passes for an MPI that claims to take device pointers.
class Faulty final : public Transport {
 public:
  Faulty(std::unique_ptr<Transport> sound, Fault fault)
      : Transport({"faulty MPI", sound->traits().rank, sound->traits().size, false, true, true}),
        sound_(std::move(sound)),
        fault_(fault) {}

  void send(int to, comm::Tag tag, const void* data, std::size_t bytes) override {
    if (fault_ != Fault::silent) sound_->send(to, tag, data, bytes);
  }
  std::uint64_t sent(int to) override { return sound_->sent(to); }
  std::optional<comm::Envelope> peek(int from) override { return sound_->peek(from); }
  void take(int from, const comm::Envelope& envelope, void* data,
            const comm::Patience& patience) override {
    sound_->take(from, envelope, data, patience);
    const bool corrupts = fault_ == Fault::corrupts_all ||
                          (fault_ == Fault::corrupts_long && envelope.bytes > 1 << 16) ||
                          (fault_ == Fault::corrupts_device && is_on_device(data));
    if (corrupts && data != nullptr) static_cast<char*>(data)[envelope.bytes - 1] ^= 1;
  }
  void idle(const comm::Patience& patience) override { sound_->idle(patience); }

 private:
  std::unique_ptr<Transport> sound_;
  Fault fault_;
};

/// Gives each of three ranks a function that connects it. `culprit` has the fault; -1 is all.
void with_fault(Fault fault, int culprit, const CommunicatorOptions& options,
                const std::function<void(const std::function<Communicator()>&)>& body) {
  auto transports = comm::make_thread_transports(3);
  std::vector<std::jthread> threads;
  for (int rank = 0; rank < 3; ++rank) {
    threads.emplace_back(body, [&, rank] {
      const bool has_fault = culprit < 0 || rank == culprit;
      return comm::connect(
          std::make_unique<Faulty>(std::move(transports[rank]), has_fault ? fault : Fault::none),
          options);
    });
  }
}

void expect_refusal(Fault fault, int culprit, const char* text, CommunicatorOptions options = {}) {
  with_fault(fault, culprit, options, [&](const auto& connect) {
    expect_error(Status::communication_failure, text, connect);
  });
}

class ScopedRoute {
 public:
  explicit ScopedRoute(const char* route) {
    setenv("CORBEL_DEVICE_ROUTE", route, 1);
    setenv("CORBEL_NCCL_LIBRARY", CORBEL_FAKE_NCCL, 1);
  }
  ~ScopedRoute() { unsetenv("CORBEL_DEVICE_ROUTE"); }
};

TEST(SelfCheck, NamesATransportThatCorrupts) {
  expect_refusal(Fault::corrupts_long, 1,
                 "on rank 1: faulty MPI: a message of host memory did not");
  expect_refusal(Fault::corrupts_all, -1, "faulty MPI: data do not arrive intact");
}

TEST(SelfCheck, NamesASilentRank) {
  with_fault(Fault::silent, 0, {.timeout = 0.2}, [](const auto& connect) {
    expect_error(Status::communication_failure, "faulty MPI: rank", connect);
  });
  const auto never = [](const void*, void*, std::size_t) { return [] { return false; }; };
  expect_error(Status::communication_failure, "the caller's allgather: rank 0 had no answer",
               [&] { Communicator::from_allgather(0, 2, never, {.timeout = 0.01}); });
}

TEST(SelfCheck, NamesAnAllgatherInAnotherOrder) {
  run_on_threads(2, [](const Communicator& threads) {
    expect_error(Status::communication_failure, "orders by those ranks", [&] {
      Communicator::from_allgather(1 - threads.rank(), 2, allgather_over(threads));
    });
  });
}

TEST(SelfCheck, RefusesBadArguments) {
  const auto nothing = [](const Communicator&) {};
  EXPECT_THROW(run_on_threads(0, nothing), InputError);
  EXPECT_THROW(run_on_threads(2, nothing, {.timeout = -1}), InputError);
  EXPECT_THROW(Communicator::from_nccl(nullptr), InputError);
  EXPECT_THROW(Communicator::from_allgather(2, 2, allgather_over({})), InputError);
  const ScopedRoute route("pigeon");
  EXPECT_THROW(run_on_threads(2, nothing), InputError);
}

TEST(SelfCheck, SaysHowToBuildTheMpiLibraryThatIsMissing) {
  for (const char* path : {"no_such_library.so", CORBEL_FAKE_NCCL}) {
    setenv("CORBEL_MPI_LIBRARY", path, 1);
    expect_error(Status::communication_failure, "mpicc", [] { Communicator::from_mpi_handle(0); });
  }
  unsetenv("CORBEL_MPI_LIBRARY");
}

TEST(Threads, ARankThatStopsReleasesTheOthersAndIsHeard) {
  expect_error(Status::singular, "first", [] {
    run_on_threads(3, [](const Communicator& communicator) {
      if (communicator.rank() == 1) throw SingularError("first");
      comm::together(communicator, [&] { comm::Group(communicator).barrier(); });
    });
  });
}

TEST(Route, IsTheTransportOnlyIfItsClaimIsTrue) {
  with_fault(Fault::none, -1, {}, [](const auto& connect) {
    const Communicator communicator = connect();
    EXPECT_TRUE(communicator.device_route().starts_with("CUDA-aware faulty MPI"));
    exercise_device_data(communicator);
  });
  with_fault(Fault::corrupts_device, 2, {}, [](const auto& connect) {
    const Communicator communicator = connect();
    EXPECT_TRUE(communicator.device_route().starts_with("pinned host buffers (ranks share a GPU"));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "did not arrive intact", communicator.device_route());
    exercise_device_data(communicator);
  });
  const ScopedRoute route("mpi");
  expect_refusal(Fault::corrupts_device, 2, "a message of device memory did not arrive intact");
}

TEST(Route, NeedsAGpuOnlyIfAskedTo) {
  const emulator::ScopedSettings no_gpu({.devices = 0});
  const auto check = [](const Communicator& communicator) {
    EXPECT_EQ(communicator.device_route(), "none (rank 0 has no GPU)");
  };
  run_on_threads(2, check);
  EXPECT_THROW(run_on_threads(2, check, {.device = Device::gpu}), DeviceError);
}

void exercise_nccl(const Communicator& communicator) {
  EXPECT_EQ(communicator.device_route(), "NCCL 2.99.1");
  exercise_device_data(communicator);
}

TEST(Route, ByNcclBesideEveryTransport) {
  const ScopedRoute route("nccl");
  for (const Carrier& carrier : carriers()) carrier.run(4, exercise_nccl, {});
}

TEST(Route, ByNcclAlone) {
  const ScopedRoute route("auto");
  FakeNcclWorld world(3);
  const auto body = [&](const Communicator& threads) {
    ncclComm handle{&world, threads.rank()};
    const Communicator communicator = Communicator::from_nccl(&handle);
    EXPECT_EQ(communicator.rank(), threads.rank());
    exercise_nccl(communicator);
  };
  run_on_threads(3, body);
}

TEST(Decoy, MakesAReservationSafeToTouchForAWhile) {
  constexpr std::size_t bytes = 1 << 20;
  void* reserved = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int time = 0; time < 2; ++time) {
    const system::Decoy decoy(reserved, bytes / 2);
    EXPECT_EQ(static_cast<char*>(reserved)[100], 0);
    std::memset(reserved, 1, bytes / 2);
  }
  mprotect(reserved, bytes, PROT_READ);
  EXPECT_THROW(system::Decoy(reserved, bytes), DeviceError);
  munmap(reserved, bytes);
}

}  // namespace
}  // namespace corbel::test
