// Solves a dense system on all ranks: mpirun -np 4 distributed_example. It runs alone too.
#include <corbel/dense.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

namespace dense = corbel::dense;

int main() {
  const auto world = corbel::Communicator::from_launcher();
  int rows = static_cast<int>(std::sqrt(world.size()));
  while (world.size() % rows != 0) --rows;
  dense::Grid grid(world, rows, world.size() / rows);  // on GPUs if every rank has one

  // Each rank fills its own blocks of A.
  constexpr std::int64_t n = 500;
  constexpr std::int64_t block = 64;
  const dense::Layout square{n, n, block};
  const std::int64_t my_rows = dense::local_rows(grid, square);
  std::vector<double> a_values;
  for (std::int64_t j = 0; j < dense::local_columns(grid, square); ++j) {
    const std::int64_t column = dense::global_index(j, block, grid.column(), 0, grid.columns());
    for (std::int64_t i = 0; i < my_rows; ++i) {
      const std::int64_t row = dense::global_index(i, block, grid.row(), 0, grid.rows());
      a_values.push_back(1 / (static_cast<double>(row - column) + 0.3));
    }
  }
  const dense::View a{a_values.data(), square};

  // b = A x, for an x of ones.
  std::vector<double> ones(my_rows, 1.0);
  std::vector<double> b_values(my_rows);
  const dense::Layout tall{n, 1, block};
  const dense::View b{b_values.data(), tall};
  constexpr auto plain = corbel::Operation::none;
  dense::gemm(grid, plain, plain, 1, a, dense::View{ones.data(), tall}, 0, b);

  std::vector<int> pivots(my_rows);
  if (dense::getrf(grid, a, pivots.data()) != 0) return 1;
  dense::getrs(grid, plain, a, pivots.data(), b);

  std::vector<double> x(n);
  dense::gather(grid, b, 0, x.data(), n);
  if (world.rank() != 0) return 0;
  double error = 0;
  for (const double entry : x) error = std::max(error, std::abs(entry - 1));
  std::printf("%d x %d ranks over %s: error %.1e\n", grid.rows(), grid.columns(),
              world.transport().c_str(), error);
  return error < 1e-10 ? 0 : 1;
}
