// Operands in device memory, on a stream of the caller's, whichever device factors.
#include "solver/device_array.hpp"
#include "solver/fixture.hpp"

namespace corbel::test {
namespace {

class DeviceMemory : public testing::TestWithParam<Device> {
 protected:
  DeviceMemory() {
    EXPECT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess);
  }
  ~DeviceMemory() override { cudaStreamDestroy(stream_); }

  [[nodiscard]] Options options(Kind kind = Kind::automatic) const {
    return {.kind = kind, .device = GetParam(), .stream = stream_};
  }

  template <class T>
  void check_solves(SparseSolver<T>& solver, const SparseMatrix<T>& a) {
    const DenseMatrix<T> b = random_dense<T>(a.rows, 3, 1);
    const DeviceArray<T> device_b(b.values, stream_);
    const DeviceArray<T> device_x(b.values, stream_);
    const DenseView<T> x = device_x.view(a.rows);
    solver.solve(x, x);
    const std::vector<T> expected = device_x.to_host();
    EXPECT_LE(backward_error(a, b.values, expected), 1e-14);

    DenseMatrix<T> host_x = b;
    solver.solve(device_b.view(a.rows), host_x.view());
    EXPECT_EQ(host_x.values, expected);
    solver.solve(b.view(), device_b.view(a.rows));
    EXPECT_EQ(device_b.to_host(), expected);
  }

  cudaStream_t stream_ = nullptr;
};

TEST_P(DeviceMemory, HoldsAnyArray) {
  const auto a = random_saddle_point<Complex>(50, 20, Symmetry::hermitian, 1);
  const DeviceArray offsets(a.offsets, stream_);
  const DeviceArray indices(a.indices, stream_);
  const DeviceArray values(a.values, stream_);
  for (const Triangle triangle : {Triangle::both, Triangle::upper}) {
    const SparsePattern pattern{Format::csr, a.rows, offsets.span(), indices.span(), 0, triangle};
    SparseSolver<Complex> solver({pattern, values.span()}, options(Kind::hermitian));
    EXPECT_EQ(solver.report().device, GetParam());
    check_solves(solver, a);
    EXPECT_EQ(solver.inertia(), (Inertia{50, 20, 0}));
  }
}

TEST_P(DeviceMemory, IsChecked) {
  auto a = laplacian(4, 4, 1);
  SparseSolver solver(a, options());
  a.values[1] = std::nan("");
  const DeviceArray values(a.values, stream_);
  EXPECT_TRUE(
      fails(Status::invalid_input, {"row 0, column 1"}, [&] { solver.refactor(values.span()); }));
  a.indices[3] = 99;
  const DeviceArray indices(a.indices, stream_);
  EXPECT_TRUE(fails(Status::invalid_input, {"row 1", "99"}, [&] {
    solver.analyse({{Format::csr, 16, a.offsets, indices.span()}});
  }));
}

TEST_P(DeviceMemory, NewValuesThatBreakTheSymmetryAreFound) {
  const auto a = laplacian(7, 7, 1);
  const auto skewed = changed(a, [](Index i, Index j, double& value) { value *= i < j ? -9 : 1; });
  const DeviceArray values(skewed.values, stream_);

  SparseSolver detected(a, options());
  detected.refactor(values.span());
  EXPECT_FALSE(detected.report().inertia);
  check_solves(detected, skewed);
  EXPECT_EQ(detected.report().kind, Kind::general);

  SparseSolver declared(a, options(Kind::symmetric));
  EXPECT_TRUE(fails(Status::invalid_input, {"row 0, column 1"}, [&] {
    declared.refactor(values.span());
    static_cast<void>(declared.inertia());
  }));
}

INSTANTIATE_TEST_SUITE_P(On, DeviceMemory, testing::Values(Device::gpu, Device::cpu),
                         [](const auto& test) { return to_string(test.param); });

}  // namespace
}  // namespace corbel::test
