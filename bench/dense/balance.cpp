// How the dense routines share out flops and memory: the busiest rank of a 2 x 2 grid, against one
// rank alone. Memory is the operands and the workspace. Ranks are threads, on the CPU.
#include <algorithm>

#include "factorization.hpp"
#include "table.hpp"

namespace corbel::bench {
namespace {

using dense::Grid;
using dense::View;
constexpr Operation as_is = Operation::none;

struct Operands {
  Grid& grid;
  Factorization& factors;  ///< of `a`
  View a;
  View b;
  View c;
};

struct Routine {
  const char* name;
  Method method;
  int matrices;
  bool factored_first;
  void (*run)(const Operands&);
};

void factor(const Operands& x) { x.factors.factor(); }
void solve(const Operands& x) { x.factors.solve(x.b); }

constexpr Routine routines[] = {
    {"gemm", Method::getrf, 3, false,
     [](const Operands& x) { gemm(x.grid, as_is, as_is, 1, x.a, x.b, 0, x.c); }},
    {"potrf", Method::potrf, 1, false, factor},
    {"getrf", Method::getrf, 1, false, factor},
    {"geqrf", Method::geqrf, 1, false, factor},
    {"potrs", Method::potrf, 2, true, solve},
    {"getrs", Method::getrf, 2, true, solve},
    {"ormqr and trsm", Method::geqrf, 2, true, solve},
    {"orgqr", Method::geqrf, 1, true,
     [](const Operands& x) { orgqr(x.grid, x.a, x.a.rows, x.factors.tau()); }},
    {"gels", Method::geqrf, 2, false,
     [](const Operands& x) { (void)gels(x.grid, as_is, x.a, x.b); }},
};

struct Spent {
  double flops = 0;
  double bytes = 0;
};

Spent busiest(const Routine& routine, int side, const dense::Layout& layout) {
  const RandomMatrix matrix(routine.method, layout.rows);
  std::vector<Spent> spent(static_cast<std::size_t>(side) * side);
  const auto on_rank = [&](const Communicator& communicator) {
    Grid grid(communicator, side, side, {.device = Device::cpu});
    std::vector<double> a = matrix.local_part(grid, layout);
    std::vector<double> b = a;
    std::vector<double> c = a;
    Factorization factors(grid, routine.method, {a.data(), layout});
    if (routine.factored_first) factors.factor();
    grid.release_workspace();
    grid.reset_usage();
    routine.run({grid, factors, {a.data(), layout}, {b.data(), layout}, {c.data(), layout}});
    const auto operands = static_cast<double>(routine.matrices * a.size() * sizeof(double));
    spent[communicator.rank()] = {grid.usage().flops,
                                  operands + static_cast<double>(grid.usage().workspace_bytes)};
  };
  run_on_threads(side * side, on_rank, {.device = Device::cpu});

  Spent most;
  for (const Spent& one : spent)
    most = {std::max(most.flops, one.flops), std::max(most.bytes, one.bytes)};
  return most;
}

void report(std::int64_t n, std::int64_t block) {
  print_header({"Routine", "One rank: GFLOP", "MiB", "2 x 2: share of flops", "Share of memory"});
  for (const Routine& routine : routines) {
    const Spent alone = busiest(routine, 1, {n, n, block});
    const Spent shared = busiest(routine, 2, {n, n, block});
    print_row({routine.name, figure(alone.flops / 1e9), figure(alone.bytes / (1 << 20)),
               figure(shared.flops / alone.flops), figure(shared.bytes / alone.bytes)});
  }
}

}  // namespace
}  // namespace corbel::bench

int main(int argc, char** argv) {
  return corbel::bench::run_benchmark(argc, argv, 2000, 64, corbel::bench::report);
}
