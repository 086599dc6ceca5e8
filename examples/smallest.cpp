// Solves A x = b for the matrix in a file, or for a model problem, and then again with new values.
#include <corbel/corbel.hpp>

#include <iostream>
#include <vector>

int main(int argc, char** argv) try {
  auto a = argc > 1 ? corbel::read_matrix<double>(argv[1])
                    : corbel::model_problem<double>("poisson3d-10");
  const std::vector<double> b(a.rows, 1.0);

  corbel::SparseSolver solver(a);  // analyses and factors, on the GPU where that is faster
  const auto x = solver.solve(b);  // checked: throws rather than return a bad answer
  std::cout << "x[0] = " << x.at(0) << ", backward error " << solver.report().backward_error
            << '\n';

  for (double& value : a.values) value *= 2;
  solver.refactor(a.values);  // same pattern, no new analysis
  std::cout << "with A doubled, x[0] = " << solver.solve(b).at(0) << '\n';
} catch (const corbel::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
