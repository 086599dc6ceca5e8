// What the solver's cases share: the device under test, some matrices, and independent checks.
#pragma once

#include <corbel/corbel.hpp>

#include <algorithm>
#include <complex>
#include <functional>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include "support/matrices.hpp"
#include "support/random.hpp"
#include "support/reference.hpp"

namespace corbel::test {

using Complex = std::complex<double>;

struct Platform {
  Device device;
  bool is_emulated;
};

/// Each test program defines this.
Platform platform();

/// Whether CORBEL_LONG_TESTS is set.
bool is_long_run();

/// A size or count for this run. A long run on the emulator takes the usual one.
int effort(int emulated, int usual, int long_run);

/// The defaults, on the device under test.
Options tested(Kind kind = Kind::automatic);

template <class T>
constexpr double tolerance_of = sizeof(RealOf<T>) == 4 ? 1e-5 : 1e-14;

template <Scalar T>
std::vector<T> random_vector(Offset n, std::uint64_t seed) {
  return random_dense<T>(n, 1, seed).values;
}

/// op(A) x for a random x.
template <Scalar T>
std::vector<T> consistent_vector(const SparseMatrix<T>& a, Operation operation = Operation::none) {
  return multiply(a, random_dense<T>(a.rows, 1, 77), operation).values;
}

/// Solves, and holds the answer against a residual that the test computes.
template <Scalar T>
std::vector<T> expect_solves(SparseSolver<T>& solver, const SparseMatrix<T>& a,
                             const std::vector<T>& b, Operation operation = Operation::none) {
  std::vector<T> x = solver.solve(b, operation);
  EXPECT_LE(backward_error(a, b, x, operation), tolerance_of<T>);
  return x;
}

template <Scalar T>
void expect_solves(SparseSolver<T>& solver, const SparseMatrix<T>& a) {
  expect_solves(solver, a, consistent_vector(a));
}

/// Calls `change(row, column, value)` for each entry, which it may alter.
template <Scalar T, class Change>
SparseMatrix<T> changed(SparseMatrix<T> a, Change&& change) {
  for (Index i = 0; i < a.rows; ++i) {
    for (Offset p = a.offsets[i]; p < a.offsets[i + 1]; ++p) change(i, a.indices[p], a.values[p]);
  }
  return a;
}

/// A grid's graph Laplacian plus `shift` times I. With a seed, the edges have random weights.
SparseMatrix<double> laplacian(Index nx, Index ny, double shift, std::uint64_t seed = 0);

/// Whether `call` throws an Error of this status whose message holds all the phrases.
testing::AssertionResult fails(Status status, const std::vector<std::string_view>& phrases,
                               const std::function<void()>& call);

/// Whether one of the lines holds the phrase.
bool mentions(const std::vector<std::string>& lines, std::string_view phrase);

}  // namespace corbel::test

namespace corbel {

void PrintTo(const Inertia& inertia, std::ostream* stream);

}  // namespace corbel
