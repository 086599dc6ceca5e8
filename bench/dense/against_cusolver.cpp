// The three factorizations on one GPU against cuSOLVER, with the matrix in device memory. Corbel's
// time includes getting its workspace and checking for NaN, and cuSOLVER's includes neither.
#include <algorithm>

#include <cusolverDn.h>

#include "factorization.hpp"
#include "on_card.hpp"
#include "table.hpp"
#include "timing.hpp"

namespace corbel::bench {
namespace {

/// The two take turns, since a card slows as it warms. The first round loads the kernels, and is
/// not counted.
constexpr Repeats rounds{.most = 7, .budget_seconds = 1.5};

void make_definite(std::int64_t n, const OnCard& a) {
  const Vector diagonal(n, 10.0 * static_cast<double>(n));
  check(cudaMemcpy2D(a.data(), (n + 1) * sizeof(double), diagonal.data(), sizeof(double),
                     sizeof(double), n, cudaMemcpyHostToDevice));
}

/// Of A x = 1. It is no less than the error in the 2-norm, since ‖A‖ is taken from below.
double backward_error(const Libraries& libraries, const OnCard& a, const Vector& x) {
  const Vector ones(x.size(), 1);
  const double size = norm(libraries.times(a, CUBLAS_OP_N, ones)) / norm(ones);
  return distance(libraries.times(a, CUBLAS_OP_N, x), ones) / size / norm(x);
}

/// A call that factors A through the 64-bit interface, and owns its workspace.
std::function<void()> by_cusolver(cusolverDnHandle_t handle, Method method, std::int64_t n,
                                  double* a) {
  constexpr cudaDataType type = CUDA_R_64F;
  constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
  const auto extra = std::make_shared<OnCard>(n + 1);  // tau or pivots, and then info
  auto* pivots = reinterpret_cast<std::int64_t*>(extra->data());
  auto* info = reinterpret_cast<int*>(extra->data() + n);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  if (method == Method::potrf) {
    check(cusolverDnXpotrf_bufferSize(handle, nullptr, lower, n, type, a, n, type, &device_bytes,
                                      &host_bytes));
  } else if (method == Method::getrf) {
    check(cusolverDnXgetrf_bufferSize(handle, nullptr, n, n, type, a, n, type, &device_bytes,
                                      &host_bytes));
  } else {
    check(cusolverDnXgeqrf_bufferSize(handle, nullptr, n, n, type, a, n, type, extra->data(), type,
                                      &device_bytes, &host_bytes));
  }
  const auto work = std::make_shared<OnCard>(device_bytes / sizeof(double) + 1);
  return [=, host = std::vector<char>(host_bytes)]() mutable {
    if (method == Method::potrf) {
      check(cusolverDnXpotrf(handle, nullptr, lower, n, type, a, n, type, work->data(),
                             device_bytes, host.data(), host_bytes, info));
    } else if (method == Method::getrf) {
      check(cusolverDnXgetrf(handle, nullptr, n, n, type, a, n, pivots, type, work->data(),
                             device_bytes, host.data(), host_bytes, info));
    } else {
      check(cusolverDnXgeqrf(handle, nullptr, n, n, type, a, n, type, extra->data(), type,
                             work->data(), device_bytes, host.data(), host_bytes, info));
    }
    check(cudaDeviceSynchronize());
  };
}

void compare(std::int64_t n, std::int64_t block) {
  dense::Grid grid(Communicator(), 1, 1, {.device = Device::gpu});
  const Libraries libraries;
  const OnCard original(n * n);
  const OnCard a(n * n);
  Verdict verdict;
  print_header({"Routine", "cuSOLVER (s)", "Corbel (s)", "Speed-up", "TFLOP/s", "Backward error"});
  for (const Method method : methods) {
    libraries.make_random(static_cast<int>(n), method == Method::potrf, original, a);
    if (method == Method::potrf) make_definite(n, original);
    const auto time = [&](const std::function<void()>& factor) {
      a.copy_from(original.data());
      return seconds_of(factor);
    };
    const auto peer = by_cusolver(libraries.solver(), method, n, a.data());
    Factorization factors(grid, method, {a.data(), {n, n, block}});
    std::vector<double> peer_times;
    const auto round = [&] {
      peer_times.push_back(time(peer));
      return time([&] { factors.factor(); });
    };
    round();
    peer_times.clear();
    const double ours = median_of(rounds, round);
    const double theirs = median(peer_times);
    const double error = backward_error(libraries, original, factors.solve_for_ones());
    print_row({name_of(method), figure(theirs), figure(ours), figure(theirs / ours),
               figure(flops_of(method, n) / ours / 1e12), scientific(verdict.weigh(error))});
  }
  verdict.require_right();
}

}  // namespace
}  // namespace corbel::bench

int main(int argc, char** argv) {
  return corbel::bench::run_benchmark(argc, argv, 32768, 1024, corbel::bench::compare);
}
