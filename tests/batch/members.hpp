// The members of a batch as a test holds them, and independent checks of their answers.
#pragma once

#include <corbel/batch_solver.hpp>

#include <set>
#include <vector>

#include "solver/fixture.hpp"

namespace corbel::test {

template <Scalar T>
struct Members {
  std::vector<SparseMatrix<T>> matrices{};

  [[nodiscard]] Index size() const { return static_cast<Index>(matrices.size()); }
  /// One member's after another, like the next.
  [[nodiscard]] std::vector<T> values() const;
  /// In the range of each op(A).
  [[nodiscard]] std::vector<T> b(Operation operation = Operation::none) const;
  [[nodiscard]] std::vector<T> part(const std::vector<T>& all, Index member) const;

  /// Analysed, with the first member as the typical one.
  [[nodiscard]] BatchSolver<T> uniform(const Options& options = tested()) const;
  [[nodiscard]] BatchSolver<T> non_uniform(const Options& options = tested()) const;

  /// Holds x against residuals that the test computes. The members in `failed` must have NaN.
  void expect_solved(const std::vector<T>& b, const std::vector<T>& x,
                     Operation operation = Operation::none,
                     const std::set<Index>& failed = {}) const;
  void expect_solves(BatchSolver<T>& solver, Operation operation = Operation::none) const;
};

/// Matrices of one random pattern, with values of their own.
template <Scalar T>
Members<T> alike(Index count, Index n, Symmetry symmetry, Diagonal diagonal,
                 std::uint64_t seed = 0);

/// Copies of `a` whose entries differ by a few percent, symmetrically.
Members<double> variants(const SparseMatrix<double>& a, Index count);

/// Grid Laplacians with random weights, plus these multiples of I.
Members<double> laplacians(const std::vector<double>& shifts);

/// The members that a GPU does not factor together; none on the CPU.
std::set<Index> apart(const std::function<Report(Index)>& report_of, Index count);

template <Scalar T>
std::set<Index> apart(const BatchSolver<T>& solver) {
  return apart([&](Index m) { return solver.report(m); }, static_cast<Index>(solver.size()));
}

inline std::set<Index> on_a_gpu(const std::set<Index>& members) {
  return platform().device == Device::gpu ? members : std::set<Index>{};
}

}  // namespace corbel::test
