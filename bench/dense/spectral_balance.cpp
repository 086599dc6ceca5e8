// How the eigenvalue routines share out flops and workspace: the busiest rank of a 2 x 2 grid,
// against one rank alone. Ranks are threads, on the CPU.
#include <corbel/communicator.hpp>
#include <corbel/spectral.hpp>

#include <algorithm>
#include <vector>

#include "factorization.hpp"
#include "table.hpp"

namespace corbel::bench {
namespace {

using dense::View;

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
dense::Usage busiest(const Routine& routine, int side, const dense::Layout& layout) {
  std::vector<dense::Usage> usages(static_cast<std::size_t>(side) * side);
  const auto on_rank = [&](const Communicator& communicator) {
    dense::Grid grid(communicator, side, side, {.device = Device::cpu});
    std::vector<double> a = RandomMatrix(Method::getrf, layout.rows).local_part(grid, layout);
    std::vector<double> b = RandomMatrix(Method::potrf, layout.rows).local_part(grid, layout);
    std::vector<double> values(layout.rows);
    std::vector<double> u(a.size());
    std::vector<double> v(a.size());
    const auto view = [&](std::vector<double>& local) { return View{local.data(), layout}; };
    routine.run(grid, {view(a), view(b), values.data(), view(u), view(v)});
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

void report(std::int64_t n, std::int64_t block) {
  const auto entries = static_cast<double>(n * n);
  print_header({"Routine", "Flops / n³", "Workspace / A", "2 x 2: share of flops",
                "2 x 2: share of workspace"});
  for (const Routine& routine : routines) {
    const dense::Usage alone = busiest(routine, 1, {n, n, block});
    const dense::Usage shared = busiest(routine, 2, {n, n, block});
    const auto bytes = static_cast<double>(alone.workspace_bytes);
    print_row({routine.name, figure(alone.flops / entries / static_cast<double>(n)),
               figure(bytes / entries / sizeof(double)), figure(shared.flops / alone.flops),
               figure(static_cast<double>(shared.workspace_bytes) / bytes)});
  }
}

}  // namespace
}  // namespace corbel::bench

int main(int argc, char** argv) {
  return corbel::bench::run_benchmark(argc, argv, 2000, 64, corbel::bench::report);
}
