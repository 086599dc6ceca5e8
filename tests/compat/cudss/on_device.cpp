// Runs the cases on arrays in device memory, and adds those that need a GPU.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>
#include <utility>

#include <cuda_runtime.h>

#include "client.hpp"

namespace corbel::test {

bool is_on_gpu() { return true; }

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  EXPECT_EQ(cudaMalloc(&memory, bytes), cudaSuccess);
  return memory;
}

void release(void* memory) { cudaFree(memory); }

void copy(void* to, const void* from, std::size_t bytes) {
  EXPECT_EQ(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), cudaSuccess);
}

CUstream_st* make_stream() {
  cudaStream_t stream = nullptr;
  EXPECT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  return stream;
}

void destroy_stream(CUstream_st* stream) { cudaStreamDestroy(stream); }

namespace {

constexpr int step = CUDSS_PHASE_REFACTORIZATION | CUDSS_PHASE_SOLVE;

/// A uniform batch of this many that has been solved once, on a stream of its own.
struct Captures : testing::TestWithParam<int> {
  void warm_up() {
    client.set(CUDSS_CONFIG_UBATCH_SIZE, GetParam());
    cudssSetStream(client.handle, stream);
    ASSERT_TRUE(client.runs(prepare, system));
    ASSERT_TRUE(client.runs(CUDSS_PHASE_SOLVE, system));
  }
  cudssStatus_t capture() {
    EXPECT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    const cudssStatus_t status = client.execute(step, system);
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    return status;
  }
  void TearDown() override { cudaGraphDestroy(graph); }

  Stream stream;
  Client client;
  System system{grid(4), CUDSS_MTYPE_SPD, CUDSS_MVIEW_FULL, GetParam()};
  cudaGraph_t graph = nullptr;
};

INSTANTIATE_TEST_SUITE_P(Members, Captures, testing::Values(1, 2));

TEST_P(Captures, AreRefusedButLeftIntactByDefault) {
  warm_up();
  EXPECT_TRUE(is_refused(capture(), CUDSS_STATUS_NOT_SUPPORTED, "CORBEL_CUDSS_ASYNC"));
}

TEST_P(Captures, AreReplayedOnNewValuesAndCheckedByInfo) {
  const ScopedVariable asynchronous("CORBEL_CUDSS_ASYNC", "1");
  warm_up();
  ASSERT_EQ(capture(), CUDSS_STATUS_SUCCESS) << last_error();
  cudaGraphExec_t executable = nullptr;
  ASSERT_EQ(cudaGraphInstantiate(&executable, graph, 0), cudaSuccess);

  system.load(grid(4, 9));
  ASSERT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
  EXPECT_EQ(client.info(), 0);
  EXPECT_TRUE(system.is_solved());

  system.load(grid(4, 1.5));
  ASSERT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
  EXPECT_GT(client.info(), 0);
  cudaGraphExecDestroy(executable);
  ASSERT_TRUE(client.runs(step, system));
  EXPECT_TRUE(system.is_solved());
}

std::int64_t device_bytes(Client& client) {
  return client.get<std::int64_t>(CUDSS_DATA_MEMORY_ESTIMATES)[1];
}

TEST(Devices, FollowTheArraysUnlessTheEnvironmentSaysOtherwise) {
  System system(grid(3), CUDSS_MTYPE_SPD);
  Client client;
  ASSERT_TRUE(client.solves(system));
  EXPECT_GT(device_bytes(client), 0);
  const ScopedVariable device("CORBEL_CUDSS_DEVICE", "cpu");
  system.load(grid(3, 5));
  ASSERT_TRUE(client.solves(system));
  EXPECT_EQ(device_bytes(client), 0);
}

TEST(Devices, HybridExecutionTakesASmallMatrixToTheCpu) {
  Client client;
  client.set(CUDSS_CONFIG_HYBRID_EXECUTE_MODE, 1);
  ASSERT_TRUE(client.solves(System(grid(3), CUDSS_MTYPE_SPD)));
  EXPECT_EQ(device_bytes(client), 0);
}

/// Pinned host memory that a copy on the stream has yet to fill. The emulator fills it at once.
template <class T>
std::shared_ptr<void> arriving(const Array<T>& from, std::size_t count, cudaStream_t stream) {
  void* pinned = nullptr;
  EXPECT_EQ(cudaMallocHost(&pinned, count * sizeof(T)), cudaSuccess);
  const auto stall = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(20)); };
  EXPECT_EQ(cudaLaunchHostFunc(stream, stall, nullptr), cudaSuccess);
  EXPECT_EQ(cudaMemcpyAsync(pinned, from.data(), count * sizeof(T), cudaMemcpyDefault, stream),
            cudaSuccess);
  return {pinned, cudaFreeHost};
}

struct Pinned : testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(Devices, Pinned, testing::Values("cpu", "gpu"));

TEST_P(Pinned, ArraysAreReadAfterTheStreamsEarlierWork) {
  const ScopedVariable device("CORBEL_CUDSS_DEVICE", GetParam());
  const Stream stream;
  System system(grid(3), CUDSS_MTYPE_SPD);
  Client client;
  cudssSetStream(client.handle, stream);

  const auto offsets = arriving(system.offsets, system.n + 1, stream);
  cudssMatrixSetCsrPointers(system.a, offsets.get(), nullptr, system.indices.data(), nullptr);
  ASSERT_TRUE(client.runs(CUDSS_PHASE_ANALYSIS, system));
  const auto values = arriving(system.values, system.entries, stream);
  cudssMatrixSetValues(system.a, values.get());
  ASSERT_TRUE(client.runs(CUDSS_PHASE_FACTORIZATION, system));
  const auto b = arriving(system.right_side, system.n, stream);
  cudssMatrixSetValues(system.b, b.get());
  ASSERT_TRUE(client.runs(CUDSS_PHASE_SOLVE, system));
  EXPECT_TRUE(system.is_solved());
}

/// A memory handler that counts.
struct Pool {
  [[nodiscard]] cudssDeviceMemHandler_t handler() {
    return {this,
            [](void* context, void** memory, std::size_t bytes, cudaStream_t) {
              Pool& pool = *static_cast<Pool*>(context);
              if (pool.is_empty) return 1;
              pool.held += static_cast<std::int64_t>(bytes);
              pool.peak = std::max(pool.peak, pool.held);
              return static_cast<int>(cudaMalloc(memory, bytes));
            },
            [](void* context, void* memory, std::size_t bytes, cudaStream_t stream) {
              Pool& pool = *static_cast<Pool*>(context);
              pool.last_stream = stream;
              pool.held -= static_cast<std::int64_t>(bytes);
              return static_cast<int>(cudaFree(memory));
            },
            "pool"};
  }

  std::int64_t held = 0;
  std::int64_t peak = 0;
  bool is_empty = false;
  cudaStream_t last_stream = nullptr;
};

TEST(Devices, AHybridLimitIsKeptAndOneBelowTheMinimumMovesTheWorkToTheCpu) {
  for (const auto& [side, shortfall] : {std::pair{2, 0}, {24, 0}, {24, 1}}) {
    const System system(grid(side), CUDSS_MTYPE_SPD);
    Pool pool;
    const cudssDeviceMemHandler_t handler = pool.handler();
    Client client;
    cudssSetDeviceMemHandler(client.handle, &handler);
    client.set(CUDSS_CONFIG_HYBRID_MEMORY_MODE, 1);
    client.set(CUDSS_CONFIG_REORDERING_ALG, CUDSS_REORDERING_ALG_NONE);
    ASSERT_TRUE(client.runs(CUDSS_PHASE_ANALYSIS, system));
    const std::int64_t least = client.get<std::int64_t>(CUDSS_DATA_HYBRID_DEVICE_MEMORY_MIN)[0];
    client.set(CUDSS_CONFIG_HYBRID_DEVICE_MEMORY_LIMIT, least - shortfall);
    ASSERT_TRUE(client.runs(finish, system));
    EXPECT_TRUE(system.is_solved());
    EXPECT_LE(pool.peak, least - shortfall);
    EXPECT_EQ(device_bytes(client) > 0, shortfall == 0);
  }
}

TEST(Devices, MemoryComesFromTheHandlerAndAllGoesBack) {
  Pool pool;
  const cudssDeviceMemHandler_t handler = pool.handler();
  const Stream later;
  System system(grid(3), CUDSS_MTYPE_SPD);
  {
    Client client;
    ASSERT_EQ(cudssSetDeviceMemHandler(client.handle, &handler), CUDSS_STATUS_SUCCESS);
    pool.is_empty = true;
    EXPECT_EQ(client.execute(prepare, system), CUDSS_STATUS_ALLOC_FAILED);
    pool.is_empty = false;
    ASSERT_TRUE(client.solves(system));
    cudssSetStream(client.handle, later);
  }
  EXPECT_EQ(pool.last_stream, later.get());
  EXPECT_GT(pool.peak, 0);
  EXPECT_EQ(pool.held, 0);
}

}  // namespace
}  // namespace corbel::test

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  testing::InitGoogleTest(&argc, argv);
  if (int count = 0; cudaGetDeviceCount(&count) != cudaSuccess || count == 0) {
    std::puts("Skipped: there is no GPU");
    return skipped;
  }
  return RUN_ALL_TESTS();
}
