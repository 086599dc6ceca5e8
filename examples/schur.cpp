// Solves a system through its Schur complement on one row, as domain decomposition does on many.
#include <corbel/corbel.hpp>

#include <iostream>
#include <vector>

int main() try {
  const auto a = corbel::model_problem<double>("poisson3d-10");
  corbel::Options options;
  options.schur_rows = {0};
  corbel::SparseSolver solver(a, options);

  double s = 0;
  solver.schur_complement({&s, 1, 1});

  std::vector<double> x(a.rows, 1.0);
  const corbel::DenseView<double> b{x.data(), a.rows};
  double g = 0;
  solver.condense(b, {&g, 1});
  const double x2 = g / s;  // your own solve with S
  solver.expand(b, {&x2, 1}, b);
  std::cout << "x[0] = " << x[0] << ", x[999] = " << x[999] << '\n';
} catch (const corbel::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
