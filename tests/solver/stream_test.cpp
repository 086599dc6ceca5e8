// What needs the CUDA runtime: graphs, the caller's allocator, and partial solves in device memory.
#include <map>

#include "solver/device_array.hpp"
#include "solver/fixture.hpp"

namespace corbel::test {
namespace {

class Stream : public testing::Test {
 protected:
  Stream() { EXPECT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess); }
  ~Stream() override {
    if (graph_ != nullptr) cudaGraphExecDestroy(graph_);
    cudaStreamDestroy(stream_);
  }

  [[nodiscard]] Options options() const { return {.device = Device::gpu, .stream = stream_}; }

  /// A wait or an allocation in `work` makes the capture fail.
  void capture(const std::function<void()>& work) {
    cudaGraph_t graph = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_NO_THROW(work());
    ASSERT_EQ(cudaStreamEndCapture(stream_, &graph), cudaSuccess);
    if (graph_ != nullptr) cudaGraphExecDestroy(graph_);
    ASSERT_EQ(cudaGraphInstantiate(&graph_, graph, 0), cudaSuccess);
    cudaGraphDestroy(graph);
  }

  void replay(const DeviceArray<double>& values, const SparseMatrix<double>& a) {
    ASSERT_EQ(cudaMemcpyAsync(values.span().data(), a.values.data(), values.span().size_bytes(),
                              cudaMemcpyHostToDevice, stream_),
              cudaSuccess);
    ASSERT_EQ(cudaGraphLaunch(graph_, stream_), cudaSuccess);
  }

  cudaStream_t stream_ = nullptr;
  cudaGraphExec_t graph_ = nullptr;
};

TEST_F(Stream, AGraphRefactorsAndSolvesWithWhateverItsArraysHold) {
  const auto matrix = [](double shift) {
    return changed(laplacian(7, 7, shift),
                   [](Index i, Index j, double& value) { value *= i < j ? 0.5 : 1; });
  };
  Options regularized = options();
  regularized.regularization = {std::vector<std::int8_t>(49, 1), 0.25};
  SparseSolver solver(matrix(1), regularized);
  const std::vector<double> rhs = random_vector<double>(49, 1);
  const DeviceArray values(matrix(1).values, stream_);
  const DeviceArray b(rhs, stream_);
  const DeviceArray x(rhs, stream_);
  const auto work = [&] {
    solver.refactor_async(values.span());
    solver.solve_async(b.view(49), x.view(49), Operation::transpose);
  };
  work();
  capture(work);
  const std::int64_t generation = solver.generation();
  EXPECT_EQ(solver.async_status().factorizations, 1);

  for (const double shift : {2.0, 500.0}) {
    replay(values, matrix(shift));
    const AsyncStatus status = solver.async_status();
    EXPECT_EQ(status.outcome, AsyncOutcome::ok) << status.reason;
    EXPECT_EQ(status.right_hand_sides, 1);
    EXPECT_LE(backward_error(matrix(shift + 0.25), rhs, x.to_host(), Operation::transpose), 1e-14);
  }

  // The worst of several replays stands, and does not outlast its fetching.
  replay(values, matrix(std::nan("")));
  replay(values, matrix(3));
  EXPECT_EQ(solver.async_status().outcome, AsyncOutcome::invalid_input);
  replay(values, matrix(3));
  EXPECT_EQ(solver.async_status().outcome, AsyncOutcome::ok);
  EXPECT_EQ(solver.generation(), generation);
}

TEST_F(Stream, ASynchronousCallSeesWhatAReplayDid) {
  const auto a = laplacian(6, 6, 1);
  SparseSolver solver(a, {.device = Device::gpu});
  solver.set_stream(stream_);
  const DeviceArray values(a.values, stream_);
  solver.refactor_async(values.span());
  capture([&] { solver.refactor_async(values.span()); });
  EXPECT_EQ(solver.inertia(), (Inertia{36, 0, 0}));

  const auto indefinite = laplacian(6, 6, -0.7);
  replay(values, indefinite);
  EXPECT_EQ(solver.inertia(), dense_inertia(to_dense(indefinite)));
  EXPECT_EQ(solver.async_status().reason, "Cholesky failed");
}

TEST_F(Stream, WhatCannotBeCapturedIsRefusedWithoutSpoilingTheCapture) {
  const auto a = laplacian(5, 5, 1);
  Options delaying = options();
  delaying.delay_pivots = true;
  SparseSolver solver(a, options());
  SparseSolver delayed(a, delaying);
  SparseSolver on_cpu(a, {.device = Device::cpu, .stream = stream_});
  const std::vector<double> rhs = consistent_vector(a);
  const DeviceArray values(a.values, stream_);
  const DeviceArray b(rhs, stream_);
  const DeviceArray x(rhs, stream_);
  delayed.solve_async(b.view(25), x.view(25));
  const auto refuses = [](SparseSolver<double>& which, std::span<const double> given,
                          std::string_view why) {
    EXPECT_TRUE(fails(Status::invalid_input, {why}, [&] { which.refactor_async(given); }));
  };
  capture([&] {
    refuses(solver, values.span(), "once outside");
    refuses(solver, a.values, "GPU's memory");
    refuses(delayed, values.span(), "delayed pivoting");
    refuses(on_cpu, values.span(), "the CPU");
    delayed.solve_async(b.view(25), b.view(25));
  });
  replay(values, a);
  EXPECT_EQ(delayed.async_status().right_hand_sides, 2);
  EXPECT_LE(backward_error(a, rhs, b.to_host()), 1e-14);
}

TEST_F(Stream, AllDeviceMemoryComesFromTheCallersAllocator) {
  std::map<void*, std::size_t> live;
  std::int64_t held = 0;
  std::int64_t most = 0;
  bool is_exhausted = false;
  Options chosen = options();
  chosen.allocator.allocate = [&](std::size_t bytes, cudaStream_t stream) {
    EXPECT_EQ(stream, stream_);
    void* memory = nullptr;
    if (is_exhausted || cudaMallocAsync(&memory, bytes, stream) != cudaSuccess) return memory;
    live[memory] = bytes;
    most = std::max(most, held += static_cast<std::int64_t>(bytes));
    return memory;
  };
  const auto a = laplacian(6, 6, 1);
  EXPECT_TRUE(fails(Status::invalid_input, {"both"}, [&] { SparseSolver(a, chosen); }));
  chosen.allocator.release = [&](void* memory, std::size_t bytes, cudaStream_t stream) {
    EXPECT_EQ(live.extract(memory).mapped(), bytes);
    held -= static_cast<std::int64_t>(bytes);
    EXPECT_EQ(cudaFreeAsync(memory, stream), cudaSuccess);
  };
  {
    SparseSolver solver(a, chosen);
    is_exhausted = true;
    EXPECT_TRUE(fails(Status::out_of_memory, {"allocator"}, [&] { expect_solves(solver, a); }));
    is_exhausted = false;
    expect_solves(solver, a);
    EXPECT_EQ(most, solver.report().peak_bytes);
  }
  EXPECT_TRUE(live.empty());
}

TEST_F(Stream, SchurComplementsAndStepsTakeDeviceMemoryWhicheverDeviceFactors) {
  const auto a = laplacian(5, 5, 1);
  const DenseMatrix<double> rhs = random_dense<double>(25, 2, 1);
  const DenseMatrix<double> expected = dense_solve(to_dense(a), rhs);
  const DenseMatrix<double> schur = dense_schur_complement(to_dense(a), 2);
  const std::vector<double>& e = expected.values;
  const DenseMatrix<double> x2{2, 2, {e[23], e[24], e[48], e[49]}};
  for (const Device device : {Device::gpu, Device::cpu}) {
    SparseSolver solver(a, {.device = device, .stream = stream_, .schur_rows = {23, 24}});
    const DeviceArray part(x2.values, stream_);
    const DeviceArray b(rhs.values, stream_);
    const DeviceArray x(rhs.values, stream_);
    solver.expand(b.view(25), part.view(2), x.view(25));
    EXPECT_LE(relative_difference(x.to_host(), expected.values), 1e-13);
    solver.schur_complement(part.view(2));
    EXPECT_LE(relative_difference(part.to_host(), schur.values), 1e-13);
    solver.condense(b.view(25), part.view(2));
    EXPECT_LE(relative_difference(dense_solve(schur, {2, 2, part.to_host()}).values, x2.values),
              1e-13);
    solver.solve_steps(SolveStep::permute, SolveStep::forward, b.view(25), b.view(25));
    EXPECT_NEAR(b.to_host().back(), part.to_host().back(), 1e-13);
  }
}

}  // namespace
}  // namespace corbel::test
