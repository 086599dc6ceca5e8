// The secular equation's roots, against LAPACK's, where poles crowd and weights span all scales.
#include "dense/spectral/secular.hpp"

#include <vector>

#include <gtest/gtest.h>

#include "support/random.hpp"

extern "C" {
void dlaed4_(const int* n, const int* i, const double* d, const double* z, double* delta,
             const double* rho, double* root, int* info);
void dlasd4_(const int* n, const int* i, const double* d, const double* z, double* delta,
             const double* rho, double* root, double* sum, int* info);
}

namespace corbel::cyclic::spectral {
namespace {

/// pᵢ − λ for every pole, or nothing if LAPACK does not converge.
std::vector<double> lapack_distances(const SecularEquation& equation, Index j) {
  const int n = equation.count;
  double rho = 0;
  for (Index i = 0; i < n; ++i) rho += equation.z[i] * equation.z[i];
  std::vector<double> unit(equation.z, equation.z + n);
  for (double& entry : unit) entry /= std::sqrt(rho);

  std::vector<double> delta(n);
  std::vector<double> sum(n, 1);
  const int number = j + 1;
  double root = 0;
  int info = 0;
  if (equation.squared) {
    dlasd4_(&n, &number, equation.d, unit.data(), delta.data(), &rho, &root, sum.data(), &info);
  } else {
    dlaed4_(&n, &number, equation.d, unit.data(), delta.data(), &rho, &root, &info);
  }
  for (Index i = 0; i < n; ++i) delta[i] *= sum[i];
  return info == 0 ? delta : std::vector<double>();
}

TEST(Secular, RootsInterlaceAndAreExactForNearbyWeights) {
  constexpr Index n = 24;
  for (int seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    test::Random random(seed);
    const auto spread = [&](int decades) {
      return std::pow(10, -decades * std::abs(random.uniform()));
    };
    std::vector<double> d(n);
    std::vector<double> z(n);
    for (Index i = 0; i < n; ++i) {
      if (i > 0) d[i] = d[i - 1] + spread(seed % 15) / n;
      z[i] = std::copysign(spread(seed / 2 % 16), random.uniform());
    }
    const SecularEquation equation{seed % 2 == 1, n, d.data(), z.data()};

    std::vector<double> origins;
    std::vector<double> offsets;
    for (Index j = 0; j < n; ++j) {
      const Root root = find_root(equation, j);
      origins.push_back(root.origin);
      offsets.push_back(root.offset);
      ASSERT_LT(equation.distance(j, root), 0);
      ASSERT_TRUE(j == n - 1 || equation.distance(j + 1, root) > 0);
      const std::vector<double> expected = lapack_distances(equation, j);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        ASSERT_NEAR(equation.distance(static_cast<Index>(i), root) / expected[i], 1, 1e-7);
      }
    }
    const SolvedEquation solved{equation, origins.data(), offsets.data(), nullptr};
    for (Index i = 0; i < n; ++i) ASSERT_NEAR(solved.weight(i), z[i], 4 * n * DBL_EPSILON);
  }
}

}  // namespace
}  // namespace corbel::cyclic::spectral
