// What the distributed solver's cases share: ranks, and their parts of a matrix.
#pragma once

#include <functional>
#include <vector>

#include "solver/fixture.hpp"

namespace corbel::test {

/// On threads or on MPI's processes, as the program defines it. At most 4.
void on_ranks(int ranks, const std::function<void(const Communicator&)>& body);

/// Uneven ranges, of which the last rank has the first. Of more than two ranks, rank 1 has none.
inline RowRange uneven_range(Offset n, const Communicator& ranks) {
  const auto start = [&](int rank) {
    const Offset place = ranks.size() - 1 - (rank == 0 && ranks.size() > 2 ? 1 : rank);
    return n * place * place / ranks.size() / ranks.size();
  };
  const Offset first = start(ranks.rank());
  return {first, (ranks.rank() == 0 ? n : start(ranks.rank() - 1)) - first};
}

/// Some rows of a matrix, as CSR arrays of their own.
template <Scalar T>
struct Slab {
  Slab(const SparseMatrix<T>& a, RowRange its_rows, Triangle its_triangle = Triangle::both)
      : n(a.rows), rows(its_rows), triangle(its_triangle) {
    const auto first = a.offsets.begin() + rows.first;
    for (Offset i = 0; i <= rows.count; ++i) offsets.push_back(first[i] - first[0]);
    indices.assign(a.indices.begin() + first[0], a.indices.begin() + first[rows.count]);
    values.assign(a.values.begin() + first[0], a.values.begin() + first[rows.count]);
  }

  [[nodiscard]] SparseView<T> view() const {
    return {{Format::csr, n, offsets, indices, 0, triangle}, values};
  }

  Offset n;
  RowRange rows;
  Triangle triangle;
  std::vector<Offset> offsets;
  std::vector<Index> indices;
  std::vector<T> values;
};

/// A solver that has factored A, which the ranks gave in uneven ranges.
template <Scalar T>
DistributedSolver<T> factored(const Communicator& ranks, const SparseMatrix<T>& a,
                              const Options& options = tested()) {
  const Slab<T> mine(a, uneven_range(a.rows, ranks));
  DistributedSolver<T> solver(ranks, options);
  solver.analyse(mine.view(), mine.rows);
  solver.factor(mine.values);
  return solver;
}

/// Each rank gives some rows of the columns in b, and gets all of x.
template <Scalar T>
std::vector<T> solve_whole(DistributedSolver<T>& solver, const Communicator& ranks,
                           const std::vector<T>& b, Operation operation = Operation::none) {
  const Offset n = solver.report().n;
  const Offset columns = std::ssize(b) / n;
  const RowRange mine = uneven_range(n, ranks);
  std::vector<T> x(b.size());
  solver.solve({b.data() + mine.first, mine.count, columns, n}, mine.first, {x.data(), n, columns},
               0, operation);
  return x;
}

template <Scalar T>
void expect_solves(DistributedSolver<T>& solver, const Communicator& ranks,
                   const SparseMatrix<T>& a, Operation operation = Operation::none) {
  const std::vector<T> b = consistent_vector(a, operation);
  EXPECT_LE(backward_error(a, b, solve_whole(solver, ranks, b, operation), operation),
            tolerance_of<T>);
}

}  // namespace corbel::test
