// The three factorizations on the CPU against ScaLAPACK, on the same ranks, BLAS and layouts: one
// row of ranks, and one column. Start it with mpirun.
#include <corbel/mpi.hpp>

#include <algorithm>

#include "factorization.hpp"
#include "table.hpp"
#include "timing.hpp"

extern "C" {
void blacs_get_(const int* context, const int* what, int* value);
void blacs_gridinit_(int* context, const char* order, const int* rows, const int* columns,
                     std::size_t);
void blacs_gridexit_(const int* context);
void pdpotrf_(const char* triangle, const int* n, double* a, const int* i, const int* j,
              const int* descriptor, int* info, std::size_t);
void pdgetrf_(const int* m, const int* n, double* a, const int* i, const int* j,
              const int* descriptor, int* pivots, int* info);
void pdgeqrf_(const int* m, const int* n, double* a, const int* i, const int* j,
              const int* descriptor, double* tau, double* work, const int* size, int* info);
}

namespace corbel::bench {
namespace {

/// The contenders take turns, so that a busy spell on the machine slows both.
constexpr int rounds = 5;

void factor_by_scalapack(Method method, int context, int n, int block, int local_rows, double* a) {
  const int one = 1;
  const int descriptor[] = {1, context, n, n, block, block, 0, 0, std::max(local_rows, 1)};
  int info = 0;
  if (method == Method::potrf) {
    pdpotrf_("L", &n, a, &one, &one, descriptor, &info, 1);
  } else if (method == Method::getrf) {
    std::vector<int> pivots(n + block);
    pdgetrf_(&n, &n, a, &one, &one, descriptor, pivots.data(), &info);
  } else {
    const int size = block * (2 * n + block);
    std::vector<double> tau(n);
    std::vector<double> work(size);
    pdgeqrf_(&n, &n, a, &one, &one, descriptor, tau.data(), work.data(), &size, &info);
  }
  if (info != 0) throw SingularError("ScaLAPACK did not factor the matrix");
}

void compare_on(const Communicator& world, int rows, int columns, int n, int block) {
  dense::Grid grid(world, rows, columns, {.device = Device::cpu});
  const int zero = 0;
  int context = 0;
  blacs_get_(&zero, &zero, &context);
  blacs_gridinit_(&context, "R", &rows, &columns, 1);
  const dense::Layout layout{n, n, block};
  for (const Method method : methods) {
    const RandomMatrix matrix(method, n);
    const std::vector<double> original = matrix.local_part(grid, layout);
    std::vector<double> a = original;
    Factorization factors(grid, method, {a.data(), layout});
    const auto time = [&](const auto& work) {
      std::copy(original.begin(), original.end(), a.begin());
      MPI_Barrier(MPI_COMM_WORLD);
      return seconds_of([&] {
        work();
        MPI_Barrier(MPI_COMM_WORLD);
      });
    };
    std::vector<double> theirs;
    std::vector<double> ours;
    for (int round = 0; round < rounds; ++round) {
      theirs.push_back(time([&] {
        factor_by_scalapack(method, context, n, block, static_cast<int>(local_rows(grid, layout)),
                            a.data());
      }));
      ours.push_back(time([&] { factors.factor(); }));
    }
    const std::vector<double> x = factors.solve_for_ones();
    if (world.rank() != 0) continue;
    print_row({name_of(method), std::to_string(rows) + " x " + std::to_string(columns),
               figure(median(theirs)), figure(median(ours)), figure(median(theirs) / median(ours)),
               figure(flops_of(method, n) / median(ours) / 1e9),
               scientific(matrix.backward_error(x))});
  }
  blacs_gridexit_(&context);
}

void compare(std::int64_t n, std::int64_t block) {
  const Communicator world = from_mpi(MPI_COMM_WORLD, {.device = Device::cpu});
  if (world.rank() == 0) {
    print_header({"Routine", "Grid", "ScaLAPACK (s)", "Corbel (s)", "Speed-up", "GFLOP/s",
                  "Backward error"});
  }
  compare_on(world, 1, world.size(), static_cast<int>(n), static_cast<int>(block));
  if (world.size() > 1)
    compare_on(world, world.size(), 1, static_cast<int>(n), static_cast<int>(block));
}

}  // namespace
}  // namespace corbel::bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int result = corbel::bench::run_benchmark(argc, argv, 4000, 128, corbel::bench::compare);
  MPI_Finalize();
  return result;
}
