// The mixed-precision dense solve against cuSOLVER's getrf and getrs in double precision, on
// A = U Σ Vᵀ with random orthogonal U and V, and singular values that fall geometrically to 1e-3.
#include <corbel/dense_solve.hpp>

#include <algorithm>

#include <curand.h>
#include <cusolverDn.h>

#include "support.hpp"
#include "timing.hpp"

namespace corbel::bench {
namespace {

constexpr double condition = 1e3;
/// The workspace of ormqr grows with rows times reflectors, and its size is an int, which all the
/// reflectors of a matrix of order 32,768 may overflow.
constexpr int reflectors_at_once = 2048;
/// Refinement cannot be asked for less than rounding leaves.
constexpr double least_tolerance = 0x1p-52;

/// A = Q A from the left, or A Qᵀ from the right, for the Q that geqrf left in `qr` and `tau`.
void reflect(cusolverDnHandle_t handle, cublasSideMode_t side, int n, const double* qr,
             const double* tau, double* a) {
  const bool left = side == CUBLAS_SIDE_LEFT;
  const cublasOperation_t operation = left ? CUBLAS_OP_N : CUBLAS_OP_T;
  const Memory info(sizeof(int));
  for (int end = n; end > 0; end -= reflectors_at_once) {
    const int first = std::max(end - reflectors_at_once, 0);
    const int rows = left ? n - first : n;
    const int columns = left ? n : n - first;
    const double* vectors = qr + std::int64_t{first} * (n + 1);
    double* rest = a + std::int64_t{first} * (left ? 1 : n);
    int size = 0;
    REQUIRE(cusolverDnDormqr_bufferSize(handle, side, operation, rows, columns, end - first,
                                        vectors, n, tau + first, rest, n, &size));
    const Memory work(size * sizeof(double));
    REQUIRE(cusolverDnDormqr(handle, side, operation, rows, columns, end - first, vectors, n,
                             tau + first, rest, n, work.data<double>(), size, info.data<int>()));
  }
}

/// `scratch` is as large as A.
void generate(cusolverDnHandle_t handle, int n, double* a, double* scratch) {
  const std::size_t count = std::size_t{1} * n * n;
  std::vector<double> values(n);
  for (int i = 0; i < n; ++i) values[i] = std::pow(condition, -i / (n - 1.0));
  REQUIRE(cudaMemset(a, 0, count * sizeof(double)));
  REQUIRE(cudaMemcpy2D(a, (n + 1) * sizeof(double), values.data(), sizeof(double), sizeof(double),
                       n, cudaMemcpyDefault));
  const Memory tau(n * sizeof(double));
  const Memory info(sizeof(int));
  curandGenerator_t generator = nullptr;
  REQUIRE(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
  for (const cublasSideMode_t side : {CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT}) {
    REQUIRE(curandGenerateNormalDouble(generator, scratch, count, 0, 1));
    int size = 0;
    REQUIRE(cusolverDnDgeqrf_bufferSize(handle, n, n, scratch, n, &size));
    const Memory work(size * sizeof(double));
    REQUIRE(cusolverDnDgeqrf(handle, n, n, scratch, n, tau.data<double>(), work.data<double>(),
                             size, info.data<int>()));
    reflect(handle, side, n, scratch, tau.data<double>(), a);
  }
  curandDestroyGenerator(generator);
}

/// Without the time to copy A, which it overwrites, or to allocate.
double time_vendor(cusolverDnHandle_t handle, int n, const Memory& a, const Memory& factors,
                   const Memory& b, const Memory& x) {
  cusolverDnParams_t parameters = nullptr;
  REQUIRE(cusolverDnCreateParams(&parameters));
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  REQUIRE(cusolverDnXgetrf_bufferSize(handle, parameters, n, n, CUDA_R_64F, factors.data(), n,
                                      CUDA_R_64F, &device_bytes, &host_bytes));
  const Memory work(device_bytes + 1);
  std::vector<char> host_work(host_bytes);
  const Memory pivots(n * sizeof(std::int64_t));
  const Memory info(sizeof(int));
  const double seconds = median_of({.most = 3, .budget_seconds = 10}, [&] {
    REQUIRE(cudaMemcpy(factors.data(), a.data(), sizeof(double) * n * n, cudaMemcpyDefault));
    REQUIRE(cudaMemcpy(x.data(), b.data(), sizeof(double) * n, cudaMemcpyDefault));
    REQUIRE(cudaDeviceSynchronize());
    return seconds_of([&] {
      REQUIRE(cusolverDnXgetrf(handle, parameters, n, n, CUDA_R_64F, factors.data(), n,
                               pivots.data<std::int64_t>(), CUDA_R_64F, work.data(), device_bytes,
                               host_work.data(), host_bytes, info.data<int>()));
      REQUIRE(cusolverDnXgetrs(handle, parameters, CUBLAS_OP_N, n, 1, CUDA_R_64F, factors.data(), n,
                               pivots.data<std::int64_t>(), CUDA_R_64F, x.data(), n,
                               info.data<int>()));
      REQUIRE(cudaDeviceSynchronize());
    });
  });
  cusolverDnDestroyParams(parameters);
  return seconds;
}

/// Row by row, on the host, some columns of A at a time.
double backward_error(int n, const Memory& a, const std::vector<double>& b,
                      const std::vector<double>& x) {
  constexpr int columns_at_once = 64;
  if (!std::ranges::all_of(x, [](double entry) { return std::isfinite(entry); })) return HUGE_VAL;
  std::vector<long double> r(b.begin(), b.end());
  std::vector<double> norms(n);
  std::vector<double> columns(std::int64_t{n} * columns_at_once);
  for (std::int64_t first = 0; first < n; first += columns_at_once) {
    const std::int64_t count = std::min<std::int64_t>(columns_at_once, n - first);
    REQUIRE(cudaMemcpy(columns.data(), a.data<double>() + first * n, count * n * sizeof(double),
                       cudaMemcpyDefault));
#pragma omp parallel for
    for (int i = 0; i < n; ++i) {
      long double rest = r[i];
      for (std::int64_t j = 0; j < count; ++j) {
        rest -= static_cast<long double>(columns[j * n + i]) * x[first + j];
        norms[i] += std::abs(columns[j * n + i]);
      }
      r[i] = rest;
    }
  }
  const double size = std::abs(std::ranges::max(x, {}, [](double v) { return std::abs(v); }));
  double worst = 0;
  for (int i = 0; i < n; ++i) {
    worst =
        std::max(worst, static_cast<double>(std::abs(r[i])) / (norms[i] * size + std::abs(b[i])));
  }
  return worst;
}

}  // namespace

void compare_solve(int n) {
  if (n < 2 || n % 2 != 0) throw InputError("the order of the matrix must be even and positive");
  cusolverDnHandle_t handle = nullptr;
  REQUIRE(cusolverDnCreate(&handle));
  const Memory a(sizeof(double) * n * n);
  const Memory factors(sizeof(double) * n * n);
  const Memory b = Memory::random(Element::f64, n);
  const Memory x(n * sizeof(double));
  generate(handle, n, a.data<double>(), factors.data<double>());
  const auto error = [&] {
    return backward_error(n, a, b.read(Element::f64), x.read(Element::f64));
  };

  print_header({"Solver", "Seconds", "Backward error", "Factors", "Steps", "Ratio"});
  const double theirs = time_vendor(handle, n, a, factors, b, x);
  const double their_error = error();
  print_row({"cuSOLVER", figure(theirs), scientific(their_error), "full", "", ""});
  // Corbel must be as accurate as cuSOLVER was, and as its own default.
  const DenseSolveOptions options{.tolerance = std::clamp(their_error, least_tolerance, 1e-14)};
  x.poison();
  DenseSolveReport report;
  const double ours = median_seconds({.most = 3, .budget_seconds = 10}, [&] {
    report = solve_dense({a.data<double>(), n, n}, {b.data<double>(), n}, {x.data<double>(), n},
                         options);
  });
  print_row({"Corbel", figure(ours), scientific(error()), to_string(report.precision),
             std::to_string(report.refinement_steps), figure(theirs / ours)});
  cusolverDnDestroy(handle);
}

}  // namespace corbel::bench
