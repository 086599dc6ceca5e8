// Seeded matrices of every kind and scalar type, against dense LAPACK.
#include <cmath>

#include "solver/fixture.hpp"

namespace corbel::test {
namespace {

template <class T>
double one_norm(const DenseMatrix<T>& a) {
  double norm = 0;
  for (Offset j = 0; j < a.columns; ++j) {
    double sum = 0;
    for (Offset i = 0; i < a.rows; ++i) sum += std::abs(a.values[j * a.rows + i]);
    norm = std::max(norm, sum);
  }
  return norm;
}

template <class T>
double dense_condition(const DenseMatrix<T>& a) {
  DenseMatrix<T> identity{a.rows, a.rows, std::vector<T>(a.values.size())};
  for (Offset i = 0; i < a.rows; ++i) identity.values[i * (a.rows + 1)] = 1;
  return one_norm(a) * one_norm(dense_solve(a, identity));
}

template <class T>
void check_against_lapack(const SparseMatrix<T>& a, bool has_inertia, std::uint64_t seed) {
  const DenseMatrix<T> dense = to_dense(a);
  const double condition = dense_condition(dense);
  const double accuracy = 10 * tolerance_of<T> * condition;
  SparseSolver solver(a, tested());
  // In single precision, some of the random matrices are too near to singular to compare.
  if (accuracy > 1) return expect_solves(solver, a);

  for (const Operation operation :
       {Operation::none, Operation::transpose, Operation::conjugate_transpose}) {
    const DenseMatrix<T> b = random_dense<T>(a.rows, 1 + static_cast<Offset>(seed % 3), seed);
    DenseMatrix<T> x = b;
    solver.solve(b.view(), x.view(), operation);
    const double error = backward_error(a, b.values, x.values, operation);
    EXPECT_LE(error, tolerance_of<T>);
    EXPECT_NEAR(solver.report().backward_error, error, tolerance_of<T> / 20);
    EXPECT_GE(solver.report().componentwise_error, solver.report().backward_error * 0.99);
    EXPECT_LE(relative_difference(x.values, dense_solve(dense, b, operation).values), accuracy);
  }
  if (has_inertia) {
    EXPECT_EQ(solver.inertia(), dense_inertia(dense));
  }
  const LogDeterminant<T> determinant = solver.log_determinant();
  const LogDeterminant<Complex> expected = dense_determinant(dense);
  const double determinant_accuracy = accuracy * static_cast<double>(a.rows);
  EXPECT_NEAR(determinant.log_magnitude, expected.log_magnitude, determinant_accuracy);
  EXPECT_LE(std::abs(Complex(determinant.sign) - expected.sign), determinant_accuracy);
  const double estimate = solver.condition_estimate();
  EXPECT_LE(estimate, condition * (1.001 + accuracy));
  EXPECT_GE(estimate, condition / 10);
}

template <class T>
void check_all_kinds() {
  // The kernels' tiles are 8 to 128 wide, and a dense matrix is one front.
  const std::vector<Index> edges{65, 2,  33, 7,   8,   9,   16,  17, 31,
                                 32, 63, 64, 127, 128, 129, 193, 257};
  const int sizes = effort(2, 15, 17);
  for (int round = 0; round < effort(2, 30, 340); ++round) {
    const Index n = edges[round % sizes];
    const bool is_dense = round / sizes % 2 == 0;
    const Pattern pattern = is_dense ? dense_pattern(n) : random_pattern(n, 5, round);
    const auto check = [&](Symmetry symmetry, Diagonal diagonal) {
      SCOPED_TRACE(testing::Message() << "seed " << round << ", n " << n << ", symmetry "
                                      << static_cast<int>(symmetry));
      const bool has_inertia =
          symmetry == Symmetry::hermitian || (symmetry == Symmetry::symmetric && !is_complex<T>);
      check_against_lapack(random_matrix<T>(pattern, symmetry, diagonal, round), has_inertia,
                           round);
    };
    check(Symmetry::hermitian, Diagonal::positive);
    check(Symmetry::hermitian, Diagonal::random);
    check(Symmetry::general, Diagonal::random);
    if (is_complex<T>) check(Symmetry::symmetric, Diagonal::random);
  }
}

TEST(AgainstLapack, Float) { check_all_kinds<float>(); }
TEST(AgainstLapack, Double) { check_all_kinds<double>(); }
TEST(AgainstLapack, ComplexFloat) { check_all_kinds<std::complex<float>>(); }
TEST(AgainstLapack, ComplexDouble) { check_all_kinds<Complex>(); }

}  // namespace
}  // namespace corbel::test
