// syevd and gesvd with vectors on one GPU, in double precision, against cuSOLVER. Matrices are in
// device memory. Corbel's time includes getting its workspace, and cuSOLVER's does not.
//
// The order that is given is syevd's, and gesvd takes a quarter of it.
#include <corbel/communicator.hpp>
#include <corbel/spectral.hpp>

#include <random>
#include <string>

#include "factorization.hpp"
#include "on_card.hpp"
#include "table.hpp"
#include "timing.hpp"

namespace corbel::bench {
namespace {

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

/// ‖x − y‖ / ‖y‖.
double difference(const Vector& x, const Vector& y) { return distance(x, y) / norm(y); }

/// A random square matrix, and room for A = U diag(values) Vᵀ.
struct Problem {
  Problem(const Libraries& libraries, int order, bool is_symmetric)
      : n(order), symmetric(is_symmetric) {
    libraries.make_random(order, symmetric, a, u);
  }

  std::size_t n;
  bool symmetric;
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
  const OnCard copy(p.n * p.n);
  double* a = copy.data();
  int size = 0;
  check(p.symmetric
            ? cusolverDnDsyevd_bufferSize(handle, job, lower, n, a, n, p.values.data(), &size)
            : cusolverDnDgesvd_bufferSize(handle, n, n, &size));
  const OnCard work(size);
  const OnCard info_room(1);
  int* info = reinterpret_cast<int*>(info_room.data());
  return median_of(repeats, [&] {
    copy.copy_from(p.a.data());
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

/// Errors are probed with a random vector, which takes only O(n²).
Cells compare(dense::Grid& grid, const Libraries& libraries, int n, std::int64_t block,
              bool symmetric, Verdict& verdict) {
  const Problem p(libraries, n, symmetric);
  const double ours = time_corbel(grid, p, block);
  const auto times = [&](const OnCard& a, const Vector& x) {
    return libraries.times(a, CUBLAS_OP_N, x);
  };
  const auto times_u_transposed = [&](const Vector& x) {
    return libraries.times(p.u, CUBLAS_OP_T, x);
  };
  const Vector values = p.values.download();
  const Vector x = random_vector(n);
  Vector y = symmetric ? times_u_transposed(x) : times(p.v_transposed, x);
  for (int i = 0; i < n; ++i) y[i] *= values[i];
  const double residual = difference(times(p.u, y), times(p.a, x));
  const double orthogonality = difference(times_u_transposed(times(p.u, x)), x);

  const double theirs = time_cusolver(libraries.solver(), p);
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
  const Libraries libraries;
  print_header({"Routine", "n", "Corbel, s", "cuSOLVER, s", "Speedup", "Residual", "Orthogonality",
                "Values differ by"});
  Verdict verdict;
  for (const bool symmetric : {true, false}) {
    compare(grid, libraries, warm_up_order, block, symmetric, verdict);
    const auto n = static_cast<int>(symmetric ? order : (order + 3) / 4);
    print_row(compare(grid, libraries, n, block, symmetric, verdict));
  }
  verdict.require_right();
}

}  // namespace
}  // namespace corbel::bench

int main(int argc, char** argv) {
  return corbel::bench::run_benchmark(argc, argv, 16384, 256, corbel::bench::report);
}
