// Solves a system whose matrix, right-hand side and solution are all in GPU memory, on a stream.
#include <corbel/corbel.hpp>

#include <iostream>
#include <memory>
#include <stdexcept>
#include <vector>

#include <cuda_runtime.h>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
std::shared_ptr<T> to_device(const std::vector<T>& host, cudaStream_t stream) {
  T* memory = nullptr;
  const std::size_t bytes = host.size() * sizeof(T);
  check(cudaMalloc(&memory, bytes));
  std::shared_ptr<T> owner(memory, cudaFree);
  check(cudaMemcpyAsync(memory, host.data(), bytes, cudaMemcpyHostToDevice, stream));
  return owner;
}

}  // namespace

int main() try {
  int gpus = 0;
  if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::cout << "This example needs a GPU.\n";
    return 0;
  }
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  const std::shared_ptr<CUstream_st> stream_owner(stream, cudaStreamDestroy);

  // The lower triangle of [4 1 0; 1 4 1; 0 1 4] in CSR, and b = A (1, 2, 3).
  constexpr int n = 3;
  constexpr int entries = 5;
  const auto offsets = to_device<int>({0, 1, 3, 5}, stream);
  const auto columns = to_device<int>({0, 0, 1, 1, 2}, stream);
  const auto values = to_device<double>({4, 1, 4, 1, 4}, stream);
  const auto b = to_device<double>({6, 12, 14}, stream);

  const corbel::SparseView<double> a{.pattern = {.n = n,
                                                 .rows = {offsets.get(), n + 1},
                                                 .columns = {columns.get(), entries},
                                                 .triangle = corbel::Triangle::lower},
                                     .values = {values.get(), entries}};
  corbel::SparseSolver solver(a, {.device = corbel::Device::gpu, .stream = stream});
  const corbel::DenseView<double> in_place{b.get(), n};
  solver.solve(in_place, in_place);

  std::vector<double> x(n);
  check(cudaMemcpyAsync(x.data(), b.get(), n * sizeof(double), cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  std::cout << "x = " << x[0] << ' ' << x[1] << ' ' << x[2] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
