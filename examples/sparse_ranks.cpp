// Solves a sparse system that the ranks assemble by rows: mpirun -np 4 sparse_ranks_example.
// It runs alone too.
#include <corbel/distributed_solver.hpp>

#include <cstdint>
#include <cstdio>
#include <vector>

int main() {
  const auto world = corbel::Communicator::from_launcher();

  // Poisson's equation on a square grid. Each rank makes the lower triangle of its own rows.
  constexpr std::int64_t side = 100;
  constexpr std::int64_t n = side * side;
  const std::int64_t first = n * world.rank() / world.size();
  const corbel::RowRange rows{first, n * (world.rank() + 1) / world.size() - first};
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int64_t> columns;
  std::vector<double> values;
  const auto add = [&](std::int64_t column, double value) {
    columns.push_back(column);
    values.push_back(value);
  };
  for (std::int64_t i = rows.first; i < rows.first + rows.count; ++i) {
    if (i >= side) add(i - side, -1);
    if (i % side > 0) add(i - 1, -1);
    add(i, 4);
    offsets.push_back(std::ssize(columns));
  }
  const corbel::SparsePattern pattern{
      .n = n, .rows = offsets, .columns = columns, .triangle = corbel::Triangle::lower};

  try {
    corbel::DistributedSolver<double> solver(world);
    solver.analyse({pattern, values}, rows);
    solver.factor(values);
    const std::vector<double> b(rows.count, 1.0);
    std::vector<double> x(rows.count);
    solver.solve({b.data(), rows.count}, {x.data(), rows.count});

    const corbel::Report& report = solver.report();
    if (world.rank() == 0) {
      std::printf("%s: backward error %.1e\n", report.device_name.c_str(), report.backward_error);
    }
  } catch (const corbel::Error& error) {  // the same on all ranks
    if (world.rank() == 0) std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
