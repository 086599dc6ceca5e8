// Shares of a real card as places: the whole of it, and green contexts of fewer SMs. Those are what
// a process gets under MPS, where vendor kernels have left parts of their output unwritten.
#include <corbel/io.hpp>
#include <corbel/sparse_solver.hpp>

#include <cstdio>

#include <cuda.h>
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include "core/system.hpp"
#include "products/matmul_problem.hpp"

namespace corbel::test {
namespace {

/// Calls a function of the driver, which the program does not link so that it starts without one.
#define DRIVER(NAME, ...)                                                                   \
  call(reinterpret_cast<decltype(&NAME)>(system::find_loaded_symbol("/libcuda.so", #NAME)), \
       __VA_ARGS__)

template <class Function, class... Arguments>
bool call(Function function, Arguments... arguments) {
  return function != nullptr && function(arguments...) == CUDA_SUCCESS;
}

void run_on_own_stream(const std::function<void(const Place&)>& body, bool leads) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  body({.options = {.device = Device::gpu, .stream = stream}, .is_card = true, .leads = leads});
  EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
  cudaStreamDestroy(stream);
}

#if CUDA_VERSION >= 12050
/// Contexts are made once, since each loads the kernels anew. A count that is no multiple of 8 has
/// to ignore how SMs are grouped, which also keeps large clusters from launching.
std::vector<std::pair<unsigned, CUcontext>> make_shares() {
  std::vector<std::pair<unsigned, CUcontext>> shares;
  CUdevice device = 0;
  CUdevResource whole{};
  EXPECT_TRUE(DRIVER(cuCtxGetDevice, &device) &&
              DRIVER(cuDeviceGetDevResource, device, &whole, CU_DEV_RESOURCE_TYPE_SM));
  for (const unsigned count : {2, 8, 14, 18, 26, 36, 60, 68, 116}) {
    if (count >= whole.sm.smCount) break;
    const unsigned flags = count % 8 == 0 ? 0 : CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING;
    CUdevResource share{};
    unsigned groups = 1;
    CUdevResourceDesc description = nullptr;
    CUgreenCtx green = nullptr;
    CUcontext context = nullptr;
    if (DRIVER(cuDevSmResourceSplitByCount, &share, &groups, &whole, nullptr, flags, count) &&
        DRIVER(cuDevResourceGenerateDesc, &description, &share, 1U) &&
        DRIVER(cuGreenCtxCreate, &green, description, device, CU_GREEN_CTX_DEFAULT_STREAM) &&
        DRIVER(cuCtxFromGreenCtx, &context, green)) {
      std::printf("A green context for %u SMs has %u.\n", count, share.sm.smCount);
      shares.emplace_back(share.sm.smCount, context);
    } else {
      ADD_FAILURE() << "the driver made no green context of " << count << " SMs";
    }
  }
  return shares;
}
#else
std::vector<std::pair<unsigned, CUcontext>> make_shares() {
  std::printf("Green contexts need CUDA 12.5, so only the whole card is tested.\n");
  return {};
}
#endif

TEST(SparseSolverOnShares, GivesTheSameBits) {
  for (const char* model : {"poisson3d-24", "solid3d-10"}) {
    const SparseMatrix<double> a = model_problem<double>(model);
    const std::vector<double> b(a.rows, 1);
    for_each_place([&](const Place& place) {
      for (const Kind kind : {Kind::spd, Kind::symmetric, Kind::general}) {
        for (const bool delay : {false, true}) {
          SparseSolver<double> solver(a, {.kind = kind,
                                          .device = Device::gpu,
                                          .delay_pivots = delay,
                                          .stream = place.options.stream});
          const std::vector<double> x = solver.solve(b);
          EXPECT_EQ(solver.report().device, Device::gpu);
          expect_same_bits(place, model + std::string(to_string(kind)) + (delay ? ", delayed" : ""),
                           x.data(), x.size() * sizeof(double));
        }
      }
    });
  }
}

/// Hopper's kernels start before the one ahead of them has ended. Each of these products reads what
/// the last one wrote, and overwrites what it read, on a stream or in a graph.
TEST(MatmulOnShares, AChainOfProductsKeepsItsOrder) {
  constexpr int n = 512;
  constexpr int links = 20;
  const MatmulProblem problem(
      {.m = n, .n = n, .k = n, .input = Element::bf16, .output = Element::bf16, .alpha = 0.07});
  for_each_place([&](const Place& place) {
    cudaStream_t stream = place.options.stream;
    const PlacedMatmul placed(place, problem);
    Multiplier multiplier(place.options);
    const auto chain = [&](bool waits) {
      Matmul product = placed.product;
      for (int link = 0; link < links; ++link) {
        product.a.data = (link % 2 == 0 ? placed.a : placed.d).data();
        product.d.data = (link % 2 == 0 ? placed.d : placed.a).data();
        multiplier.matmul(product);
        if (waits) cudaStreamSynchronize(stream);
      }
    };
    const auto take_result = [&] {
      const std::vector<char> bytes = placed.a.read();
      expect_same_bits(place, "the chain", bytes.data(), bytes.size());
      placed.a.write(problem.a.bytes.data());
    };
    for (const bool waits : {true, false}) {
      chain(waits);
      take_result();
    }
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    chain(false);
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&ready, graph, 0), cudaSuccess);
    EXPECT_EQ(cudaGraphLaunch(ready, stream), cudaSuccess);
    take_result();
    cudaGraphExecDestroy(ready);
    cudaGraphDestroy(graph);
  });
}

/// A green context's stream confines a product even while the whole card's context is current.
TEST(MatmulOnShares, AStreamAloneMayNameTheShare) {
  const MatmulProblem problem({.m = 16, .n = 1000, .k = 2048, .layouts = 1});
  ASSERT_EQ(cudaFree(nullptr), cudaSuccess);
  CUcontext primary = nullptr;
  ASSERT_TRUE(DRIVER(cuCtxGetCurrent, &primary));
  for_each_place([&](const Place& place) {
    ASSERT_TRUE(DRIVER(cuCtxSetCurrent, primary));
    PlacedMatmul placed(place, problem);
    Multiplier multiplier(place.options);
    for (const int cluster : {1, 2, 4, 8}) {
      placed.product.configuration = {MatmulKernel::hopper, 64, 64, 8, cluster};
      if (multiplier.candidates(placed.product)[0].kernel != MatmulKernel::hopper)
        placed.product.configuration.reset();
      placed.d.write(problem.d.bytes.data());
      multiplier.matmul(placed.product);
      const std::vector<char> bytes = placed.d.read();
      if (!expect_same_bits(place, "D", bytes.data(), bytes.size())) problem.expect_result(bytes);
    }
  });
}

}  // namespace

void for_each_place(const std::function<void(const Place&)>& body) {
  ASSERT_EQ(cudaFree(nullptr), cudaSuccess);
  run_on_own_stream(body, true);
  CUcontext primary = nullptr;
  ASSERT_TRUE(DRIVER(cuCtxGetCurrent, &primary));
  static const auto shares = make_shares();
  for (const auto& [count, context] : shares) {
    SCOPED_TRACE("SMs: " + std::to_string(count));
    ASSERT_TRUE(DRIVER(cuCtxSetCurrent, context));
    run_on_own_stream(body, false);
    ASSERT_TRUE(DRIVER(cuCtxSetCurrent, primary));
  }
}

}  // namespace corbel::test
