// syevd and gesvd with vectors on one GPU, in double precision, against cuSOLVER. Matrices are in
// device memory. Corbel's time includes getting its workspace, and cuSOLVER's does not.
//
// The order that is given is syevd's, and gesvd takes a quarter of it.
#include <corbel/communicator.hpp>
#include <corbel/spectral.hpp>

#include <memory>
#include <numeric>
#include <random>
#include <string>

#include "factorization.hpp"
#include "on_card.hpp"
#include "table.hpp"
#include "timing.hpp"

namespace corbel::bench {
namespace {

using Vector = std::vector<double>;

/// Large enough to load nearly every kernel before anything is timed.
constexpr int warm_up_order = 1024;
constexpr Repeats repeats{.most = 3, .budget_seconds = 2};

Vector random_vector(std::size_t count) {
  std::mt19937_64 random(count);
  std::uniform_real_distribution<double> uniform(-1, 1);
  Vector x(count);
  for (double& entry : x) entry = uniform(random);
  return x;
}

Vector times(const Vector& a, bool transposed, const Vector& x) {
  const std::size_t n = x.size();
  Vector y(n);
  for (std::size_t j = 0; j < n; ++j) {
    for (std::size_t i = 0; i < n; ++i)
      y[transposed ? j : i] += a[i + j * n] * x[transposed ? i : j];
  }
  return y;
}

/// ‖x − y‖ / ‖y‖.
double difference(const Vector& x, const Vector& y) {
  double squares = 0;
  for (std::size_t i = 0; i < x.size(); ++i) squares += (x[i] - y[i]) * (x[i] - y[i]);
  return std::sqrt(squares / std::inner_product(y.begin(), y.end(), y.begin(), 0.0));
}

/// A random square matrix, and room for A = U diag(values) Vᵀ.
struct Problem {
  Problem(int order, bool is_symmetric) : n(order), symmetric(is_symmetric) {
    for (std::size_t j = 0; symmetric && j < n; ++j) {
      for (std::size_t i = 0; i < j; ++i) host[i + j * n] = host[j + i * n];
    }
    a.upload(host);
  }

  std::size_t n;
  bool symmetric;
  Vector host = random_vector(n * n);
  OnCard a{n * n};
  OnCard u{n * n};
  OnCard v_transposed{symmetric ? 1 : n * n};
  OnCard values{n};
};

double time_corbel(dense::Grid& grid, const Problem& p, std::int64_t block) {
  const auto n = static_cast<std::int64_t>(p.n);
  const auto view = [&](const OnCard& array) { return dense::View{array.data(), {n, n, block}}; };
  return median_seconds(repeats, [&] {
    p.symmetric ? syevd(grid, Triangle::lower, view(p.a), p.values.data(), view(p.u))
                : gesvd(grid, view(p.a), p.values.data(), view(p.u), view(p.v_transposed));
  });
}

double time_cusolver(cusolverDnHandle_t handle, const Problem& p) {
  const auto n = static_cast<int>(p.n);
  const cusolverEigMode_t job = CUSOLVER_EIG_MODE_VECTOR;
  const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
  double* a = p.a.data();
  int size = 0;
  check(p.symmetric
            ? cusolverDnDsyevd_bufferSize(handle, job, lower, n, a, n, p.values.data(), &size)
            : cusolverDnDgesvd_bufferSize(handle, n, n, &size));
  const OnCard work(size);
  const OnCard info_room(1);
  int* info = reinterpret_cast<int*>(info_room.data());
  return median_of(repeats, [&] {
    p.a.upload(p.host);
    return seconds_of([&] {
      check(p.symmetric
                ? cusolverDnDsyevd(handle, job, lower, n, a, n, p.values.data(), work.data(), size,
                                   info)
                : cusolverDnDgesvd(handle, 'S', 'S', n, n, a, n, p.values.data(), p.u.data(), n,
                                   p.v_transposed.data(), n, work.data(), size, nullptr, info));
      check(cudaDeviceSynchronize());
    });
  });
}

/// Errors are probed with a random vector, which takes only O(n²) on the host.
Cells compare(dense::Grid& grid, cusolverDnHandle_t handle, int n, std::int64_t block,
              bool symmetric, Verdict& verdict) {
  const Problem p(n, symmetric);
  const double ours = time_corbel(grid, p, block);
  const Vector values = p.values.download();
  const Vector u = p.u.download();
  const Vector x = random_vector(n);
  Vector y = symmetric ? times(u, true, x) : times(p.v_transposed.download(), false, x);
  for (int i = 0; i < n; ++i) y[i] *= values[i];
  const double residual = difference(times(u, false, y), times(p.host, false, x));
  const double orthogonality = difference(times(u, true, times(u, false, x)), x);

  const double theirs = time_cusolver(handle, p);
  return {symmetric ? "syevd" : "gesvd",
          std::to_string(n),
          figure(ours),
          figure(theirs),
          figure(theirs / ours),
          scientific(verdict.weigh(residual)),
          scientific(verdict.weigh(orthogonality)),
          scientific(verdict.weigh(difference(values, p.values.download())))};
}

void report(std::int64_t order, std::int64_t block) {
  dense::Grid grid(Communicator(), 1, 1, {.device = Device::gpu});
  cusolverDnHandle_t handle = nullptr;
  check(cusolverDnCreate(&handle));
  const std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> owner(handle,
                                                                               cusolverDnDestroy);
  print_header({"Routine", "n", "Corbel, s", "cuSOLVER, s", "Speedup", "Residual", "Orthogonality",
                "Values differ by"});
  Verdict verdict;
  for (const bool symmetric : {true, false}) {
    compare(grid, handle, warm_up_order, block, symmetric, verdict);
    const auto n = static_cast<int>(symmetric ? order : (order + 3) / 4);
    print_row(compare(grid, handle, n, block, symmetric, verdict));
  }
  verdict.require_right();
}

}  // namespace
}  // namespace corbel::bench

int main(int argc, char** argv) {
  return corbel::bench::run_benchmark(argc, argv, 16384, 256, corbel::bench::report);
}
