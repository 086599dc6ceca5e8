// Operands in device memory, and batches in CUDA graphs.
#include "batch/members.hpp"
#include "solver/device_array.hpp"

namespace corbel::test {
namespace {

TEST(BatchOnDevice, OperandsMayBeAnywhereWhicheverDeviceFactors) {
  const Members<double> members = laplacians({1, 0, 2, 3});
  const std::vector<double> b = members.b();
  const DeviceArray<double> values(members.values());
  const DeviceArray<std::int32_t> indices(members.matrices[0].indices);
  for (const Device device : {Device::gpu, Device::cpu}) {
    SparsePattern pattern = view_of(members.matrices[0]).pattern;
    pattern.columns = indices.span();
    BatchSolver<double> solver({.device = device});
    solver.analyse({pattern}, 4);
    solver.factor(values.span());
    const DeviceArray<double> x(b);
    solver.solve(x.view(42), x.view(42));
    members.expect_solved(b, x.to_host());

    // Members take turns at having their values and b, or else their x, in host memory.
    const DeviceArray<double> device_b(b);
    std::vector<double> host_x(b.size());
    std::vector<std::span<const double>> each;
    std::vector<DenseView<const double>> bs;
    std::vector<DenseView<double>> xs;
    for (std::size_t m = 0; m < 4; ++m) {
      const std::span<const double> own = members.matrices[m].values;
      each.push_back(m % 2 == 0 ? own : values.span().subspan(m * own.size(), own.size()));
      bs.push_back({(m % 2 == 0 ? b.data() : device_b.span().data()) + 42 * m, 42});
      xs.push_back({(m % 2 == 0 ? x.span().data() : host_x.data()) + 42 * m, 42});
    }
    solver.refactor(each);
    solver.solve(bs, xs, Operation::transpose);
    for (const Offset m : {0, 2}) std::ranges::copy(members.part(x.to_host(), m), &host_x[42 * m]);
    members.expect_solved(b, host_x);
  }
}

TEST(BatchOnDevice, ForestsThatShareAPlanKeepTheirMembersApart) {
  if (platform().is_emulated) GTEST_SKIP() << "it takes millions of rows to make several forests";
  // A prime number, so that the last forest is smaller than the others.
  Members<double> members = variants(laplacian(64, 64, 1), 1031);
  members.matrices[700] = laplacian(64, 64, -0.5);
  BatchSolver<double> solver = members.uniform();
  solver.factor(members.values());
  members.expect_solves(solver);
  EXPECT_EQ(apart(solver), std::set<Index>{700});
  std::swap(members.matrices[1], members.matrices[1030]);
  solver.refactor(members.values());
  members.expect_solves(solver, Operation::transpose);
}

TEST(BatchOnDevice, AGraphSolvesNewValuesAndTellsWhenItCannot) {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  Members<double> members = laplacians({1, 2, 3});
  const std::vector<double> b = members.b();
  const DeviceArray<double> values(members.values(), stream);
  const DeviceArray<double> device_b(b, stream);
  const DeviceArray<double> x(b, stream);
  BatchSolver<double> solver = members.uniform();
  solver.set_stream(stream);
  solver.factor(values.span());
  const auto step = [&] {
    solver.refactor_async(values.span());
    solver.solve_async(device_b.view(42), x.view(42));
  };
  step();
  EXPECT_EQ(solver.async_status().right_hand_sides, 3);
  const std::int64_t generation = solver.generation();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  step();
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&executable, graph, 0), cudaSuccess);
  const auto replay = [&](const std::vector<double>& shifts) {
    members = laplacians(shifts);
    const std::vector<double> host = members.values();
    cudaMemcpyAsync(values.span().data(), host.data(), values.span().size_bytes(),
                    cudaMemcpyDefault, stream);
    EXPECT_EQ(solver.generation(), generation);
    EXPECT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
    return solver.async_status();
  };

  EXPECT_EQ(replay({4, 5, 6}).outcome, AsyncOutcome::ok);
  members.expect_solved(b, x.to_host());
  const AsyncStatus spoiled = replay({4, NAN, 6});
  EXPECT_EQ(spoiled.outcome, AsyncOutcome::invalid_input);
  EXPECT_TRUE(mentions({spoiled.reason}, "member 1"));
  members.expect_solved(b, x.to_host(), Operation::none, {1});
  EXPECT_EQ(replay({1, 2, -0.3}).outcome, AsyncOutcome::escalation_needed);
  solver.solve(device_b.view(42), x.view(42));
  members.expect_solved(b, x.to_host());
  EXPECT_EQ(apart(solver), std::set<Index>{2});
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

}  // namespace
}  // namespace corbel::test
