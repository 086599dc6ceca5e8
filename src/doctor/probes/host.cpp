#include "doctor/probes/host.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <thread>

#include <fmt/core.h>
#include <omp.h>

#include "core/system_library.hpp"
#include "core/system_machine.hpp"
#include "doctor/host/threads.hpp"
#include "doctor/host/variables.hpp"
#include "numeric/cpu/blas.hpp"
#include "numeric/cpu/simd.hpp"

extern "C" {
void dgemm_();  // for its address alone
// Null unless the BLAS that the system has selected is OpenBLAS.
[[gnu::weak]] const char* openblas_get_config();
[[gnu::weak]] const char* openblas_get_corename();
}

namespace corbel::doctor {
namespace {

/// Sizes that leave a remainder in every register tile, below and above the kernels for small ones.
constexpr std::array<cpu::ProductSize, 2> tested_sizes{{{19, 7, 11}, {133, 101, 61}}};
/// A BLAS that is not safe among threads mixes up their buffers.
constexpr int concurrent_callers = 3;
constexpr int timed_order = 384;
/// Beyond the share of cache that one core has.
constexpr std::size_t copied_bytes = 64 << 20;

/// Whole numbers so large that sums of their products need all the digits of R, and so are exact
/// only in full precision.
template <class R>
R test_number(Offset place) {
  constexpr Offset range = Offset{1} << (std::numeric_limits<R>::digits / 2 - 3);
  return static_cast<R>((place * 2654435761 >> 7) % (2 * range) - range);
}

template <class T>
std::vector<T> test_matrix(Offset count, Offset seed) {
  std::vector<T> values(count);
  auto* const parts = reinterpret_cast<RealOf<T>*>(values.data());
  for (Offset k = 0; k < count * (is_complex<T> ? 2 : 1); ++k) {
    parts[k] = test_number<RealOf<T>>(k + seed * count);
  }
  return values;
}

/// Describes the first wrong entry of C - A B or C - A Bᵀ, if there is one.
template <class T>
std::string try_product(const char* routine, cpu::ProductSize size, bool transposed, int seed) {
  const auto [m, n, depth] = size;
  std::vector<T> a = test_matrix<T>(m * depth, seed);
  std::vector<T> b = test_matrix<T>(n * depth, seed + 1);
  const std::vector<T> before = test_matrix<T>(m * n, seed + 2);
  std::vector<T> c = before;
  cpu::blas_subtract_product<T>(size, {a.data(), m}, {b.data(), transposed ? n : depth}, transposed,
                                {c.data(), m});
  for (Index place = 0; place < m * n; ++place) {
    const Index i = place % m;
    const Index j = place / m;
    T exact = before[place];
    for (Index k = 0; k < depth; ++k) {
      exact -= a[i + k * m] * b[transposed ? j + k * n : k + j * depth];
    }
    if (c[place] == exact) continue;
    return fmt::format("{} at {} x {} x {} is off by {:.3g} in entry ({}, {}), of size {:.3g}",
                       routine, m, n, depth, std::abs(c[place] - exact), i + 1, j + 1,
                       std::abs(exact));
  }
  return {};
}

std::string find_wrong_result(int seed) {
  const cpu::SerialBlas serial;
  const std::pair<const char*, decltype(try_product<float>)*> routines[] = {
      {"dgemm", try_product<double>},
      {"sgemm", try_product<float>},
      {"zgemm", try_product<std::complex<double>>},
      {"cgemm", try_product<std::complex<float>>}};
  for (const auto& [name, attempt] : routines) {
    for (const cpu::ProductSize size : tested_sizes) {
      for (const bool transposed : {false, true}) {
        std::string wrong = attempt(name, size, transposed, seed);
        if (!wrong.empty()) return wrong;
      }
    }
  }
  return {};
}

std::string find_wrong_result_among_threads() {
  std::array<std::string, concurrent_callers> results;
  {
    std::array<std::jthread, concurrent_callers> callers;
    for (int t = 0; t < concurrent_callers; ++t) {
      callers[t] = std::jthread([&results, t] { results[t] = find_wrong_result(t + 1); });
    }
  }
  const std::string wrong = std::ranges::max(results);
  return wrong.empty() ? wrong : wrong + ", when several threads call at once";
}

/// The best of a few runs, in billions a second of this thread's processor time, so that a busy
/// machine is not taken for a slow library. A run repeats the work until even a coarse clock can
/// time it.
double giga_rate(double amount, const std::function<void()>& work) {
  constexpr int runs = 3;
  constexpr double run_seconds = 0.02;
  double best = 0;
  for (int run = 0; run < runs; ++run) {
    const double start = system::thread_seconds();
    double done = 0;
    for (; system::thread_seconds() - start < run_seconds; done += amount) work();
    best = std::max(best, done / (system::thread_seconds() - start));
  }
  return best * 1e-9;
}

/// Does multiply-adds in registers, and returns their flops.
template <int Bytes, class T>
CORBEL_KERNEL inline double spin() {
  constexpr int steps = 100'000;
  constexpr int chains = 12;  // enough to hide the latency of two pipes
  constexpr int lanes = Bytes / sizeof(T);
  using Vector [[gnu::vector_size(Bytes)]] = T;
  volatile T opaque = 0.5;
  const Vector half = Vector{} + opaque;
  Vector sums[chains];
  for (Vector& sum : sums) sum = Vector{} + opaque;
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * half + half;
  }
  for (const Vector& sum : sums) {
    for (int lane = 0; lane < lanes; ++lane) opaque = sum[lane];
  }
  return 2.0 * steps * chains * lanes;
}

/// With vectors of at most 32 bytes, since a good BLAS may use no wider ones.
double measure_core_peak() {
  const auto kernel = [](auto bytes) CORBEL_KERNEL {
    return spin<std::min(decltype(bytes)::value, 32), double>();
  };
  return giga_rate(cpu::vectorized(kernel), [&] { cpu::vectorized(kernel); });
}

double measure_dgemm() {
  const cpu::SerialBlas serial;
  constexpr int n = timed_order;
  std::vector<double> a(n * n, 1);
  std::vector<double> c(n * n);
  return giga_rate(2.0 * n * n * n, [&] {
    cpu::blas_subtract_product<double>({n, n, n}, {a.data(), n}, {a.data(), n}, true,
                                       {c.data(), n});
  });
}

double measure_copy() {
  std::vector<char> from(copied_bytes, 1);
  std::vector<char> to(copied_bytes);
  return giga_rate(2.0 * copied_bytes, [&] { std::memcpy(to.data(), from.data(), to.size()); });
}

}  // namespace

Readings read_host() {
  Readings readings;
  readings.set(key::version, CORBEL_VERSION);
  read_variables(readings);
  readings.set(key::host, system::host_name());
  readings.set(key::processor, system::processor_name());
  read_threads(std::min(omp_get_max_threads(), omp_get_thread_limit()), readings);
  readings.set(key::unbound_cores, system::count_cores(system::permitted_cpus()));
  readings.set(key::pci_cards, system::count_nvidia_cards());
  return readings;
}

void probe_blas(Recorder& recorder) {
  const std::string library = system::file_holding(reinterpret_cast<const void*>(dgemm_));
  recorder.set(key::blas_library, library);
  // OpenBLAS may be loaded, and yet another library come first.
  if (library.find("openblas") != library.npos && openblas_get_config != nullptr &&
      openblas_get_corename != nullptr) {
    recorder.set(key::blas_version, openblas_get_config());
    recorder.set(key::blas_kernels, openblas_get_corename());
  }
  recorder.step("BLAS products");
  std::string wrong = find_wrong_result(0);
  if (wrong.empty()) wrong = find_wrong_result_among_threads();
  if (!wrong.empty()) recorder.set(key::blas_error, wrong);

  recorder.step("BLAS speed");
  recorder.set(key::core_peak, measure_core_peak());
  recorder.set(key::blas_rate, measure_dgemm());
  recorder.set(key::host_bandwidth, measure_copy());
}

}  // namespace corbel::doctor
