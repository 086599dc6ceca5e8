// Products and residuals, for each way in which rows are shared out.
#include <gtest/gtest.h>

#include "numeric/cuda/on_card.hpp"
#include "support/reference.hpp"

namespace corbel::test {
namespace {

template <class T>
struct Measured {
  std::vector<Residual> measures;
  std::vector<T> r;
};

/// With blocks that make several passes, as they do in a matrix of millions of rows.
template <class T>
cuda::Operand<T> in_passes(LoadedMatrix<T>& a, Operation operation, int passes) {
  cuda::Operand<T> operand = a.matrix.operand(operation);
  cuda::CsrRows& rows = operand.rows;
  rows.passes = passes;
  rows.blocks = rows.segment_blocks + (rows.blocks - rows.segment_blocks + passes - 1) / passes;
  return operand;
}

/// Rows are scaled by 2^3 and columns by 2^-1, which leaves the backward error as it is.
template <class T>
Measured<T> measure(LoadedMatrix<T>& a, Operation operation, const std::vector<T>& b,
                    const std::vector<T>& x, int passes = 1) {
  const Index n = a.matrix.n();
  const OnCard<int> rows(a.context, std::vector<int>(n, 3));
  const OnCard<int> columns(a.context, std::vector<int>(n, -1));
  const OnCard<T> card_b(a.context, b);
  const OnCard<T> card_x(a.context, x);
  const OnCard<T> r(a.context, std::vector<T>(b.size(), T(NAN)));
  return {
      cuda::find_residuals<T>(a.context, a.scratch, in_passes(a, operation, passes), rows.data(),
                              columns.data(), card_b.view(n), card_x.view(n), r.view(n)),
      r.download()};
}

template <class T>
void check_residuals(const SparseMatrix<T>& a, Offset count, Operation operation) {
  SCOPED_TRACE(testing::Message() << a.rows << " rows, " << count << " vectors");
  const double tolerance = 50 * std::numeric_limits<RealOf<T>>::epsilon();
  const DenseMatrix<T> x = random_dense<T>(a.rows, count, 1);
  const std::vector<T> b = random_dense<T>(a.rows, count, 2).values;
  std::vector<T> expected = multiply(a, x, operation).values;
  LoadedMatrix<T> loaded(a);

  const OnCard<T> card_x(loaded.context, x.values);
  const OnCard<T> y(loaded.context, std::vector<T>(a.rows, T(NAN)));
  cuda::multiply_vector(loaded.context, loaded.scratch, loaded.matrix.operand(operation),
                        card_x.data(), y.data());
  EXPECT_LT(relative_difference(y.download(), {expected.begin(), expected.begin() + a.rows}),
            tolerance);

  const Measured<T> found = measure(loaded, operation, b, x.values);
  for (std::size_t k = 0; k < b.size(); ++k) expected[k] = b[k] - expected[k];
  EXPECT_LT(relative_difference(found.r, expected), tolerance);
  for (Offset k = 0; k < count; ++k) {
    const auto column = [&](const std::vector<T>& all) {
      return std::vector<T>(all.begin() + k * a.rows, all.begin() + (k + 1) * a.rows);
    };
    const auto largest = [&](const std::vector<T>& all) {
      double size = 0;
      for (const T value : column(all)) size = std::max<double>(size, std::abs(value));
      return size;
    };
    const double error = backward_error(a, column(b), column(x.values), operation);
    EXPECT_NEAR(found.measures[k].backward_error / error, 1, tolerance);
    EXPECT_NEAR(found.measures[k].scaled_error / error, 1, tolerance);
    EXPECT_NEAR(found.measures[k].scaled_r / largest(expected), 8, 8 * tolerance);
    EXPECT_NEAR(found.measures[k].scaled_b / largest(b), 8, 8 * tolerance);
    EXPECT_NEAR(found.measures[k].scaled_x / largest(x.values), 2, 2 * tolerance);
  }
  const Measured<T> again = measure(loaded, operation, b, x.values, 3);
  EXPECT_EQ(again.r, found.r) << "the bits must not depend on the grid";
  EXPECT_EQ(again.measures.back().backward_error, found.measures.back().backward_error);
}

TEST(CudaResidual, SkewedRowsWithAnyNumberOfVectors) {
  for (const Offset count : {1, 2, 7, 17}) {
    check_residuals(skewed_matrix<double>(1300, 3, count), count, Operation::none);
  }
}

TEST(CudaResidual, EveryNumberOfLanesToARow) {
  for (const int usual : {10, 20, 40, 80, 200}) {
    check_residuals(skewed_matrix<double>(600, usual, usual), 1, Operation::transpose);
  }
}

TEST(CudaResidual, EveryScalarAndOperation) {
  check_residuals(skewed_matrix<float>(1100, 4, 1), 3, Operation::conjugate_transpose);
  check_residuals(skewed_matrix<std::complex<float>>(1100, 4, 2), 1, Operation::transpose);
  for (const Operation operation : {Operation::none, Operation::conjugate_transpose}) {
    check_residuals(skewed_matrix<std::complex<double>>(1100, 9, 3), 5, operation);
  }
}

TEST(CudaResidual, RowsOfMoreSegmentsThanLanes) {
  check_residuals(skewed_matrix<double>(70'001, 2, 1), 1, Operation::transpose);
}

TEST(CudaResidual, AnOverflowingBoundHidesNoError) {
  LoadedMatrix<double> a(from_triplets<double>(3, {{0, 0, 1e308}, {0, 1, 1e308}, {2, 2, 1}}));
  // The first row's error is 1e307 / (2e308 · 100 + 0).
  const double error =
      measure(a, Operation::none, {0, 0, 100}, {1, -0.9, 100}).measures[0].backward_error;
  EXPECT_GT(error, 4.9e-4);
  EXPECT_LT(error, 1e-3);
}

TEST(CudaResidual, AnUnknownThatNoRowUsesMustStillBeFinite) {
  LoadedMatrix<double> a(from_triplets<double>(2, {{0, 0, 1}}));
  const auto found = measure(a, Operation::none, {1, 0, 1, 0}, {1, NAN, 1, 5}).measures;
  EXPECT_EQ(found[0].backward_error, INFINITY);
  EXPECT_EQ(found[1].backward_error, 0);
}

}  // namespace
}  // namespace corbel::test
