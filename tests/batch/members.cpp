#include "batch/members.hpp"

namespace corbel::test {

template <Scalar T>
std::vector<T> Members<T>::values() const {
  std::vector<T> all;
  for (const SparseMatrix<T>& a : matrices) all.insert(all.end(), a.values.begin(), a.values.end());
  return all;
}

template <Scalar T>
std::vector<T> Members<T>::b(Operation operation) const {
  std::vector<T> all;
  for (const SparseMatrix<T>& a : matrices) {
    const std::vector<T> one = consistent_vector(a, operation);
    all.insert(all.end(), one.begin(), one.end());
  }
  return all;
}

template <Scalar T>
std::vector<T> Members<T>::part(const std::vector<T>& all, Index member) const {
  auto first = all.begin();
  for (Index m = 0; m < member; ++m) first += matrices[m].rows;
  return {first, first + matrices[member].rows};
}

template <Scalar T>
BatchSolver<T> Members<T>::uniform(const Options& options) const {
  BatchSolver<T> solver(options);
  solver.analyse(view_of(matrices[0]), size());
  return solver;
}

template <Scalar T>
BatchSolver<T> Members<T>::non_uniform(const Options& options) const {
  std::vector<SparseView<T>> views;
  for (const SparseMatrix<T>& a : matrices) views.push_back(view_of(a));
  BatchSolver<T> solver(options);
  solver.analyse(views);
  return solver;
}

template <Scalar T>
void Members<T>::expect_solved(const std::vector<T>& b, const std::vector<T>& x,
                               Operation operation, const std::set<Index>& failed) const {
  for (Index m = 0; m < size(); ++m) {
    const std::vector<T> own = part(x, m);
    if (failed.contains(m)) {
      EXPECT_TRUE(std::ranges::all_of(own, [](T v) { return std::isnan(std::real(v)); })) << m;
    } else {
      EXPECT_LE(backward_error(matrices[m], part(b, m), own, operation), tolerance_of<T>) << m;
    }
  }
}

template <Scalar T>
void Members<T>::expect_solves(BatchSolver<T>& solver, Operation operation) const {
  const std::vector<T> all = b(operation);
  expect_solved(all, solver.solve(all, operation), operation);
}

template <Scalar T>
Members<T> alike(Index count, Index n, Symmetry symmetry, Diagonal diagonal, std::uint64_t seed) {
  const Pattern pattern = random_pattern(n, 5, 1, symmetry != Symmetry::general);
  Members<T> members;
  for (Index m = 0; m < count; ++m) {
    members.matrices.push_back(random_matrix<T>(pattern, symmetry, diagonal, 100 * seed + m));
  }
  return members;
}

Members<double> variants(const SparseMatrix<double>& a, Index count) {
  Members<double> members;
  for (Index m = 0; m < count; ++m) {
    members.matrices.push_back(changed(a, [&](Offset i, Offset j, double& value) {
      value *= 1 + 0.03 * std::sin(static_cast<double>(m * (i * j + i + j + 1)));
    }));
  }
  return members;
}

Members<double> laplacians(const std::vector<double>& shifts) {
  Members<double> members;
  for (const double shift : shifts) {
    members.matrices.push_back(laplacian(7, 6, shift, members.size() + 1));
  }
  return members;
}

std::set<Index> apart(const std::function<Report(Index)>& report_of, Index count) {
  std::set<Index> members;
  for (Index m = 0; m < count; ++m) {
    if (mentions(report_of(m).steps, "a solver of its own")) members.insert(m);
  }
  return members;
}

#define INSTANTIATE(T)        \
  template struct Members<T>; \
  template Members<T> alike(Index, Index, Symmetry, Diagonal, std::uint64_t);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::test
