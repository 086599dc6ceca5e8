// The emulator gives CUDA's results for sound kernels, and shows the faults of unsound ones.
#include <numeric>
#include <thread>
#include <vector>

#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include "emulator/control.hpp"

namespace corbel::emulator {
namespace {

constexpr unsigned all_lanes = ~0U;
constexpr unsigned shared_ints = 256;

int* shared() { return static_cast<int*>(emulated_shared_memory()); }

std::vector<int> run(void (*kernel)(int*), unsigned blocks, unsigned threads, std::size_t size) {
  std::vector<int> result(size);
  int* data = result.data();
  void* argument = static_cast<void*>(&data);
  EXPECT_EQ(
      cudaLaunchKernel(kernel, blocks, threads, &argument, shared_ints * sizeof(int), nullptr),
      cudaSuccess);
  return result;
}

template <bool Barrier>
void reverse(int* out) {
  shared()[threadIdx.x] = static_cast<int>(threadIdx.x);
  if (Barrier) __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = shared()[blockDim.x - 1 - threadIdx.x];
}

std::vector<int> reversed(int blocks, int threads) {
  std::vector<int> expected(static_cast<std::size_t>(blocks) * threads);
  for (int k = 0; k < blocks * threads; ++k) expected[k] = threads - 1 - k % threads;
  return expected;
}

/// Each block appends its ticket to a list, after the block before it if it `Waits`.
template <bool Waits>
void chain(int* memory) {
  int* tickets = memory;
  int* done = memory + 1;
  if (threadIdx.x == 0) shared()[0] = atomicAdd(tickets, 1);
  __syncthreads();
  const int ticket = shared()[0];
  while (Waits && threadIdx.x == 0 && __ldcg(done) != ticket) __nanosleep(20);
  __syncthreads();
  if (threadIdx.x == 0) memory[2 + atomicAdd(done, 1)] = ticket;
}

TEST(Emulator, BarriersOrderSharedMemoryAndTheirAbsenceShows) {
  EXPECT_EQ(run(reverse<true>, 9, 100, 900), reversed(9, 100));
  EXPECT_NE(run(reverse<false>, 9, 100, 900), reversed(9, 100));
}

TEST(Emulator, ShufflesAndVotesFollowCuda) {
  const auto kernel = [](int* out) {
    const auto lane = static_cast<int>(threadIdx.x);
    int* mine = out + std::ptrdiff_t{7} * lane;
    mine[0] = __shfl_sync(all_lanes, lane, 11, 8);
    mine[1] = static_cast<int>(__shfl_xor_sync(all_lanes, double2{0, 1.0 * lane}, 5).y);
    mine[2] = __shfl_down_sync(all_lanes, lane, 3, 16);
    mine[3] = __shfl_up_sync(all_lanes, lane, 2);
    mine[4] = __popc(__ballot_sync(all_lanes, static_cast<int>(lane % 3 == 0)));
    mine[5] = __any_sync(all_lanes, static_cast<int>(lane == 7)) + 2 * __all_sync(all_lanes, lane);
    mine[6] = __syncthreads_count(static_cast<int>(lane < 5));
  };
  std::vector<int> expected;
  for (int k = 0; k < 32; ++k) {
    expected.insert(expected.end(),
                    {k / 8 * 8 + 3, k ^ 5, k % 16 < 13 ? k + 3 : k, k < 2 ? k : k - 2, 11, 1, 5});
  }
  EXPECT_EQ(run(kernel, 1, 32, expected.size()), expected);
}

TEST(Emulator, ThreadsThatReturnedHoldNoBarrier) {
  const auto kernel = [](int* out) {
    if (threadIdx.x >= 40) return;
    __syncwarp();
    *out = __syncthreads_count(1);
  };
  EXPECT_EQ(run(kernel, 3, 128, 1)[0], 40);
}

TEST(Emulator, BlocksWaitForEarlierTicketsHoweverFewAreResident) {
  for (const int resident : {1, 2, 7}) {
    const ScopedSettings scope({.resident_blocks = resident});
    std::vector<int> expected(42, 40);
    std::iota(expected.begin() + 2, expected.end(), 0);
    EXPECT_EQ(run(chain<true>, 40, 64, 42), expected);
  }
}

TEST(Emulator, TheSeedDecidesTheOrderOfBlocks) {
  const auto order = [](std::uint64_t seed) {
    const ScopedSettings scope({.seed = seed});
    return run(chain<false>, 100, 64, 102);
  };
  EXPECT_EQ(order(1), order(1));
  EXPECT_NE(order(1), order(2));
}

TEST(Emulator, HostThreadsLaunchSideBySide) {
  const auto work = [] { EXPECT_EQ(run(reverse<true>, 200, 64, 12800), reversed(200, 64)); };
  std::thread other(work);
  work();
  other.join();
}

TEST(Emulator, MemoryIsJunkCountedAndBounded) {
  const ScopedSettings scope({.failing_allocation = 1});
  void* memory = nullptr;
  void* second = nullptr;
  ASSERT_EQ(cudaMalloc(&memory, 16), cudaSuccess);
  EXPECT_EQ(cudaMalloc(&second, 16), cudaErrorMemoryAllocation);
  EXPECT_EQ(counts().live_allocations, 1);
  double value = 0;
  EXPECT_EQ(cudaMemcpyAsync(&value, memory, 8, cudaMemcpyDeviceToHost, nullptr), cudaSuccess);
  EXPECT_TRUE(std::isnan(value));
  EXPECT_EQ(cudaMemsetAsync(memory, 0, 17, nullptr), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(memory), cudaSuccess);
  EXPECT_EQ(counts().live_allocations, 0);
}

TEST(Emulator, LargeSharedMemoryMustBeAskedForAndAvailable) {
  const ScopedSettings scope({.shared_bytes_limit = 64 << 10});
  void (*kernel)(int) = [](int) {};
  int unused = 0;
  void* argument = &unused;
  const auto limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
  EXPECT_NE(cudaLaunchKernel(kernel, 1, 1, &argument, 60 << 10, nullptr), cudaSuccess);
  EXPECT_NE(cudaFuncSetAttribute(kernel, limit, 65 << 10), cudaSuccess);
  EXPECT_EQ(cudaFuncSetAttribute(kernel, limit, 60 << 10), cudaSuccess);
  EXPECT_EQ(cudaLaunchKernel(kernel, 1, 1, &argument, 60 << 10, nullptr), cudaSuccess);
}

TEST(Emulator, AGraphReplaysItsWorkWithTheArgumentsAsTheyWere) {
  cudaStream_t stream = nullptr;
  int* counter = nullptr;
  void* pinned = nullptr;
  cudaStreamCreate(&stream);
  cudaMalloc(&counter, sizeof(int));
  cudaMemset(counter, 0, sizeof(int));
  cudaMallocHost(&pinned, sizeof(int));
  int& seen = *static_cast<int*>(pinned) = -1;

  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  void (*kernel)(int*) = [](int* sum) { atomicAdd(sum, 1); };
  int* target = counter;
  void* argument = static_cast<void*>(&target);
  cudaLaunchKernel(kernel, 2, 5, &argument, 0, stream);
  target = nullptr;
  cudaMemcpyAsync(pinned, counter, sizeof(int), cudaMemcpyDefault, stream);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphDestroy(graph);
  EXPECT_EQ(seen, -1);
  cudaGraphLaunch(executable, stream);
  cudaGraphLaunch(executable, stream);
  EXPECT_EQ(seen, 20);
  cudaGraphExecDestroy(executable);
  cudaFreeHost(pinned);
  cudaFree(counter);
}

TEST(Emulator, AWaitAnAllocationOrAPageableCopySpoilsACapture) {
  cudaStream_t stream = nullptr;
  void* memory = nullptr;
  cudaStreamCreate(&stream);
  cudaMallocAsync(&memory, 8, stream);
  const auto spoils = [&](auto call) {
    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
    const cudaError_t status = call();
    return cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated &&
           status == cudaErrorStreamCaptureUnsupported;
  };
  void* host = nullptr;
  EXPECT_TRUE(spoils([&] { return cudaStreamSynchronize(stream); }));
  EXPECT_TRUE(spoils([&] { return cudaMalloc(&host, 8); }));
  EXPECT_TRUE(spoils([&] { return cudaFree(memory); }));
  EXPECT_TRUE(spoils([&] { return cudaMemcpyAsync(&host, memory, 8, cudaMemcpyDefault, stream); }));
  EXPECT_EQ(cudaFreeAsync(memory, stream), cudaSuccess);
}

TEST(EmulatorDeathTest, DivergenceAndDeadlockAreReported) {
  const auto two_barriers = [](int*) {
    if (threadIdx.x < 32) __syncthreads();
    if (threadIdx.x >= 32) __syncthreads();
  };
  const auto half_a_shuffle = [](int*) {
    if (threadIdx.x < 16) __shfl_sync(all_lanes, 0, 0);
    __syncthreads();
  };
  const auto endless = [](int* flag) {
    while (__syncthreads_or(__ldcg(flag)) == 0) __nanosleep(20);
  };
  EXPECT_DEATH(run(two_barriers, 1, 64, 1), "different barriers");
  EXPECT_DEATH(run(half_a_shuffle, 1, 64, 1), "deadlock: some lanes");
  EXPECT_DEATH(run(endless, 3, 32, 1), "deadlock: every resident block");
}

}  // namespace
}  // namespace corbel::emulator
