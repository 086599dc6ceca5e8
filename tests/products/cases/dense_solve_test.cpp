// The mixed-precision dense solve, judged by residuals in long double.
#include <corbel/dense_solve.hpp>

#include <cmath>

#include <gtest/gtest.h>

#include "products/places.hpp"
#include "support/matrices.hpp"
#include "support/random.hpp"

namespace corbel::test {
namespace {

using Matrix = DenseMatrix<double>;

/// Singular values that fall geometrically, between random reflections.
Matrix with_condition(Offset n, double condition) {
  Matrix a{n, n, std::vector<double>(n * n)};
  for (Offset i = 0; i < n; ++i)
    a.values[i * n + i * 7 % n] = std::pow(condition, -double(i) / double(n - 1));
  for (int turn = 0; turn < 40; ++turn) {
    const std::vector<double> v = random_dense<double>(n, 1, turn).values;
    double square = 0;
    for (const double entry : v) square += entry * entry;
    const auto [along, across] = turn % 2 == 0 ? std::pair(Offset{1}, n) : std::pair(n, Offset{1});
    for (Offset j = 0; j < n; ++j) {
      double dot = 0;
      for (Offset i = 0; i < n; ++i) dot += v[i] * a.values[i * along + j * across];
      for (Offset i = 0; i < n; ++i) a.values[i * along + j * across] -= 2 * dot / square * v[i];
    }
  }
  return a;
}

double backward_error(const Matrix& a, const Matrix& b, const std::vector<double>& x) {
  const Offset n = a.rows;
  double worst = 0;
  for (Offset column = 0; column < b.columns; ++column) {
    double size = 0;
    for (Offset j = 0; j < n; ++j) size = std::max(size, std::abs(x[column * n + j]));
    for (Offset i = 0; i < n; ++i) {
      long double r = b.values[column * n + i];
      double bound = std::abs(b.values[column * n + i]);
      for (Offset j = 0; j < n; ++j) {
        r -= static_cast<long double>(a.values[j * n + i]) * x[column * n + j];
        bound += std::abs(a.values[j * n + i]) * size;
      }
      if (r != 0 && !(std::abs(r) <= worst * bound))
        worst = std::isfinite(r) ? double(std::abs(r) / bound) : HUGE_VAL;
    }
  }
  return worst;
}

DenseSolveReport solve(const Place& place, const Matrix& a, Offset columns,
                       Precision precision = Precision::mixed) {
  const Offset n = a.rows;
  const Matrix b = random_dense<double>(n, columns, 5);
  const Placed matrix(place, a.values);
  const Placed x(place, b.values);
  const DenseView<double> both{x.data<double>(), n, columns};
  try {
    DenseSolveReport report = solve_dense(
        {matrix.data<double>(), n, n}, both, both,
        {.precision = precision, .threads = place.options.threads, .stream = place.options.stream});
    const std::vector<double> answer = x.read<double>();
    EXPECT_LE(backward_error(a, b, answer), 1.1e-14);
    EXPECT_LE(report.backward_error, 1e-14);
    EXPECT_EQ(report.device, place.options.device);
    const std::string name =
        std::to_string(a.values[0]) + std::to_string(columns) + to_string(precision);
    expect_same_bits(place, name + std::to_string(n), answer.data(),
                     answer.size() * sizeof(double));
    return report;
  } catch (const Error&) {
    EXPECT_TRUE(x.read<double>() == b.values);
    throw;
  }
}

TEST(DenseSolve, LowPrecisionFactorsSufficeForAModestCondition) {
  const Matrix a = with_condition(75, 1e3);
  for_each_place([&](const Place& place) {
    const DenseSolveReport report = solve(place, a, 2);
    EXPECT_EQ(report.precision, Precision::mixed);
    // Factors of only f16's or TF32's accuracy would need several times as many.
    EXPECT_GE(report.refinement_steps, 2);
    EXPECT_LE(report.refinement_steps, 4);
  });
}

/// The tournament of pivots has two rounds from 513 rows on, and three from 8,193.
TEST(DenseSolve, SizesAroundPanelsAndManyRightHandSides) {
  for_each_place([&](const Place& place) {
    if (!place.leads) return;
    for (const Offset n : {1, 31, 32, 33, 170}) {
      EXPECT_EQ(solve(place, random_dense<double>(n, n, n), n == 33 ? 260 : 9).precision,
                Precision::mixed);
    }
    EXPECT_LE(solve(place, random_dense<double>(530, 530, 1), 1, Precision::full).refinement_steps,
              2);
    if (place.is_card) {
      EXPECT_EQ(solve(place, random_dense<double>(8300, 8300, 1), 1).precision, Precision::mixed);
    }
  });
}

TEST(DenseSolve, RowsAndColumnsOfAnySizeAreScaled) {
  Matrix a = random_dense<double>(40, 40, 3);
  for (Offset e = 0; e < 1600; ++e) a.values[e] *= std::pow(10.0, e % 40 * 5 - 100 + e / 40 % 3);
  for_each_place([&](const Place& place) {
    if (place.leads) {
      EXPECT_EQ(solve(place, a, 1).precision, Precision::mixed);
    }
  });
}

TEST(DenseSolve, FallsBackToDoubleAndThenRefuses) {
  Matrix repeated = random_dense<double>(40, 40, 3);
  for (Offset j = 0; j < 40; ++j)
    repeated.values[j * 40 + 39] = repeated.values[j * 40] - repeated.values[j * 40 + 1] / 3;
  const Matrix ones{40, 40, std::vector<double>(1600, 1)};
  for_each_place([&](const Place& place) {
    if (!place.leads) return;
    const DenseSolveReport report = solve(place, with_condition(40, 1e11), 1);
    EXPECT_EQ(report.precision, Precision::full);
    EXPECT_EQ(report.steps.size(), 1);
    expect_error(Status::singular, "singular", [&] { solve(place, repeated, 1); });
    expect_error(Status::singular, "singular", [&] { solve(place, ones, 1); });
    expect_error(Status::singular, "column 1 is zero", [&] {
      solve(place, {2, 2, {1, 1, 0, 0}}, 1);
    });
    expect_error(Status::invalid_input, "row 1 of A", [&] {
      solve(place, {2, 2, {1, NAN, 0, 1}}, 1);
    });
    std::vector<double> x(40, 1);
    expect_error(Status::accuracy_not_reached, "tolerance", [&] {
      solve_dense(with_condition(40, 10).view(), {x.data(), 40}, {x.data(), 40},
                  {.device = place.options.device, .tolerance = 1e-30});
    });
  });
}

}  // namespace
}  // namespace corbel::test
