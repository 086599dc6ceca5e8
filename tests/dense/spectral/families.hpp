// Matrices that are hard on eigenvalue and singular value routines, after LAPACK's test types.
#pragma once

#include <cmath>

#include "dense/harness.hpp"

namespace corbel::test {

enum class Family {
  random,
  zero,
  identity,
  diagonal,   ///< geometric values, not mixed
  even,       ///< values evenly spaced from 1 to epsilon
  geometric,  ///< the same, in equal ratios
  clustered,  ///< one value is 1, and the others near epsilon
  repeated,   ///< three values, of which one is 0
  ones,
  graded,    ///< random, with rows and columns scaled until they underflow
  toeplitz,  ///< a band whose two halves have the same values
  glued,     ///< Wilkinson's band, several times, with tiny links
  wild,      ///< a band with entries of all sizes, and zeros
  tiny,      ///< random, near underflow
  huge,
};
inline constexpr int family_count = static_cast<int>(Family::huge) + 1;

inline Family any_family(Case& c) { return static_cast<Family>(c.random.below(family_count)); }

/// About the size of the entries: a power of two.
inline double scale_of(const Case& c, Family family) {
  const int exponent = real_type(c.type) == cyclic::Type::real_single ? 116 : 1010;
  if (family == Family::tiny) return std::ldexp(1.0, -exponent);
  return family == Family::huge ? std::ldexp(1.0, exponent) : 1;
}

/// Entry (i, j) of an m x n matrix with k values, before any mixing.
inline Number entry_of(Case& c, Family family, Index i, Index j, Index k) {
  const double along = i / std::max(k - 1.0, 1.0);
  const double sign = c.random.uniform() < 0 ? -1 : 1;
  const auto diagonal = [&](double value) { return i == j ? sign * value : 0; };
  const auto band = [&](Number on, Number beside) { return j == i ? on : j == i + 1 ? beside : 0; };
  switch (family) {
    case Family::zero:
      return 0;
    case Family::identity:
      return band(1, 0);
    case Family::even:
      return diagonal(1 - along * (1 - c.epsilon()));
    case Family::diagonal:
    case Family::geometric:
      return diagonal(std::pow(c.epsilon(), along));
    case Family::clustered:
      return diagonal(i == 0 ? 1 : c.epsilon());
    case Family::repeated:
      return band(i % 3, 0);
    case Family::ones:
      return 1;
    case Family::graded:
      return c.number() * std::pow(c.epsilon(), 12.0 * (i + j) / k);
    case Family::toeplitz:
      return band(1, 1);
    case Family::glued:
      return band(std::abs(i % 11 - 5), i % 11 == 10 ? 100 * c.epsilon() : 1);
    case Family::wild: {
      const Number x = c.number();
      const double size = c.random.below(8) == 0 ? 0 : std::pow(c.epsilon(), c.random.uniform());
      return band(x * size, x * size);
    }
    default:
      return c.number() * scale_of(c, family);
  }
}

/// H A, for the reflection H along u.
inline Plain reflected(const Plain& u, const Plain& a) {
  const Plain row = u.op(cyclic::adjoint);
  return a - (2.0 / (row * u)(0, 0) * u) * (row * a);
}

/// A Hermitian matrix mirrors the upper triangle.
inline Plain generate(Case& c, Family family, Index m, Index n, bool hermitian) {
  Plain a{m, n};
  if (a.values.empty()) return a;
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < m; ++i) a(i, j) = entry_of(c, family, i, j, std::min(m, n));
  }
  if (family >= Family::even && family <= Family::repeated) {
    const Plain u = c.matrix(m, 1);
    a = reflected(hermitian ? u : c.matrix(n, 1), reflected(u, a).op(cyclic::adjoint))
            .op(cyclic::adjoint);
  }
  for (Index j = 0; hermitian && j < n; ++j) {
    a(j, j).imag(0);
    for (Index i = 0; i < j; ++i) a(j, i) = std::conj(a(i, j));
  }
  return a;
}

}  // namespace corbel::test
