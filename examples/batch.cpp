// Solves a thousand heat-flow problems of one pattern, each with its own time step.
#include <corbel/batch_solver.hpp>
#include <corbel/io.hpp>

#include <cstdint>
#include <iostream>
#include <vector>

int main() {
  const auto a = corbel::model_problem<double>("poisson2d-10");
  const std::int64_t members = 1000;
  std::vector<double> values;  // one member's after another
  for (std::int64_t m = 0; m < members; ++m) {
    const double step = 0.01 * static_cast<double>(m + 1);
    for (std::int64_t i = 0; i < a.rows; ++i) {
      for (std::int64_t p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
        values.push_back(step * a.values[p] + (a.indices[p] == i ? 1 : 0));
      }
    }
  }

  corbel::BatchSolver<double> batch;
  batch.analyse({{.n = a.rows, .rows = a.offsets, .columns = a.indices}}, members);
  batch.factor(values);
  const std::vector<double> x = batch.solve(std::vector<double>(members * a.rows, 1));
  std::cout << "largest backward error " << batch.report().backward_error << '\n';
}
