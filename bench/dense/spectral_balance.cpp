// How the eigenvalue routines share out flops and workspace: the busiest rank of a 2 x 2 grid,
// against one rank alone. Ranks are threads, on the CPU.
//
// Usage: corbel_spectral_balance [N]
#include <corbel/communicator.hpp>
#include <corbel/spectral.hpp>

#include <algorithm>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "table.hpp"

namespace corbel::bench {
namespace {

using dense::View;

constexpr std::int64_t block = 64;

struct Operands {
  View a;
  View b;  ///< positive definite
  double* values;
  View u;
  View v;
};

struct Routine {
  const char* name;
  void (*run)(dense::Grid&, const Operands&);
};

constexpr Routine routines[] = {
    {"syevd", [](dense::Grid& grid,
                 const Operands& x) { syevd(grid, Triangle::lower, x.a, x.values, x.u); }},
    {"syevd, values only",
     [](dense::Grid& grid, const Operands& x) { syevd(grid, Triangle::lower, x.a, x.values); }},
    {"sygvd",
     [](dense::Grid& grid, const Operands& x) {
       if (sygvd(grid, dense::Pencil::ax_bx, Triangle::lower, x.a, x.b, x.values, x.u) != 0) {
         throw NotPositiveDefiniteError("B is not positive definite");
       }
     }},
    {"gesvd", [](dense::Grid& grid, const Operands& x) { gesvd(grid, x.a, x.values, x.u, x.v); }},
    {"gesvd, values only",
     [](dense::Grid& grid, const Operands& x) { gesvd(grid, x.a, x.values); }},
};

/// The most that any rank of a `side` x `side` grid spends.
dense::Usage busiest(const Routine& routine, int side, std::int64_t n) {
  std::mt19937_64 random;
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> a(n * n);
  std::generate(a.begin(), a.end(), [&] { return uniform(random); });
  std::vector<double> b(n * n, 1);
  for (std::int64_t i = 0; i < n; ++i) b[i + i * n] += static_cast<double>(n + i);

  std::vector<dense::Usage> usages(static_cast<std::size_t>(side) * side);
  const auto on_rank = [&](const Communicator& communicator) {
    dense::Grid grid(communicator, side, side, {.device = Device::cpu});
    const dense::Layout layout{n, n, block};
    const std::int64_t share = local_rows(grid, layout) * local_columns(grid, layout);
    std::vector<double> local(4 * share);
    std::vector<double> values(n);
    const auto view = [&](int i) { return View{local.data() + i * share, layout}; };
    const Operands operands{view(0), view(1), values.data(), view(2), view(3)};
    scatter(grid, 0, a.data(), n, operands.a);
    scatter(grid, 0, b.data(), n, operands.b);
    grid.release_workspace();
    grid.reset_usage();
    routine.run(grid, operands);
    usages[communicator.rank()] = grid.usage();
  };
  run_on_threads(side * side, on_rank, {.device = Device::cpu});

  dense::Usage most;
  for (const dense::Usage& usage : usages) {
    most.flops = std::max(most.flops, usage.flops);
    most.workspace_bytes = std::max(most.workspace_bytes, usage.workspace_bytes);
  }
  return most;
}

void report(std::int64_t n) {
  const auto entries = static_cast<double>(n * n);
  print_header({"Routine", "Flops / n³", "Workspace / A", "2 x 2: share of flops",
                "2 x 2: share of workspace"});
  for (const Routine& routine : routines) {
    const dense::Usage alone = busiest(routine, 1, n);
    const dense::Usage shared = busiest(routine, 2, n);
    const auto bytes = static_cast<double>(alone.workspace_bytes);
    print_row({routine.name, figure(alone.flops / entries / static_cast<double>(n)),
               figure(bytes / entries / sizeof(double)), figure(shared.flops / alone.flops),
               figure(static_cast<double>(shared.workspace_bytes) / bytes)});
  }
}

}  // namespace
}  // namespace corbel::bench

int main(int argc, char** argv) try {
  const std::int64_t n = argc > 1 ? std::atoll(argv[1]) : 2000;
  if (argc > 2 || n < 1) {
    std::fputs("Usage: corbel_spectral_balance [N]\n", stderr);
    return 2;
  }
  corbel::bench::report(n);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
