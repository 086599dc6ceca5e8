// What needs GPUs that a test can change: a full one, and several.
#include <map>
#include <mutex>

#include <cuda_runtime.h>

#include "distributed/ranks.hpp"
#include "emulator/control.hpp"

namespace corbel::test {
namespace {

TEST(RanksOnGpus, GiveWayToTheCpusIfFullUnlessTheyWereAskedFor) {
  const auto a = laplacian(100, 100, 1);
  on_ranks(2, [](const Communicator& /*ranks*/) {});  // a GPU that has started is worth less work
  const emulator::ScopedSettings full({.memory_bytes = 1000});
  run_on_threads(2,
                 [&](const Communicator& ranks) {
                   DistributedSolver solver = factored(ranks, a, {});
                   expect_solves(solver, ranks, a);
                   EXPECT_EQ(solver.report().device, Device::cpu);
                   EXPECT_TRUE(mentions({solver.report().device_reason}, "a GPU failed"));
                   EXPECT_TRUE(fails(Status::out_of_memory, {"needs", "part of what is free"},
                                     [&] { factored(ranks, a); }));
                 },
                 {.device = Device::cpu});
}

TEST(Devices, EachTakeTheirOwnMemoryAndLeaveTheCurrentOneAsItWas) {
  const emulator::ScopedSettings three({.devices = 3});
  const auto a = laplacian(30, 30, 1);
  std::mutex mutex;
  std::map<int, Offset> held;
  const auto count = [&](Offset bytes) {
    int device = 0;
    cudaGetDevice(&device);
    const std::lock_guard lock(mutex);
    held[device] += bytes;
  };
  Options options = tested();
  options.devices = {2, 0};
  options.allocator = {[&](std::size_t bytes, CUstream_st* /*stream*/) {
                         count(static_cast<Offset>(bytes));
                         void* memory = nullptr;
                         cudaMalloc(&memory, bytes);
                         return memory;
                       },
                       [&](void* memory, std::size_t bytes, CUstream_st* /*stream*/) {
                         count(-static_cast<Offset>(bytes));
                         cudaFree(memory);
                       }};
  cudaSetDevice(1);
  {
    SparseSolver solver(a, options);
    expect_solves(solver, a);
    EXPECT_GT(std::min(held[0], held[2]), 0);
  }
  EXPECT_EQ(held, (std::map<int, Offset>{{0, 0}, {2, 0}}));
  int current = 0;
  cudaGetDevice(&current);
  EXPECT_EQ(current, 1);
  cudaSetDevice(0);
}

}  // namespace
}  // namespace corbel::test
