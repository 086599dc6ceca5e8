// The secular equation f(λ) = 1 + Σ zᵢ² / (pᵢ − λ) = 0, and the vectors of its roots (Gu and
// Eisenstat). With pᵢ = dᵢ the roots are the eigenvalues of D + z zᵀ. With pᵢ = dᵢ² and d₀ = 0 they
// are the squared singular values of D + e₀ zᵀ.
#pragma once

#include <cfloat>
#include <cmath>

#include "core/types.hpp"
#include "dense/spectral/anywhere.hpp"

namespace corbel::cyclic::spectral {

/// The threads that share a loop over the poles, and all get its result to the same bits. A CPU's
/// thread works alone, and on a GPU the lanes of a warp take the poles in turn.
struct Alone {
  static constexpr Index size = 1;
  /// The most additions that a term meets in `sum`.
  static constexpr int depth = 0;

  [[nodiscard]] static Index member() { return 0; }
  [[nodiscard]] static double sum(double x) { return x; }
  [[nodiscard]] static double product(double x) { return x; }
};

/// λ = p[origin] + offset. The origin is the nearer pole, so that every pᵢ − λ is accurate.
struct Root {
  Index origin;
  double offset;
};

/// Deflated, and scaled to a norm near 1: d ascends strictly, and no z is negligible.
struct SecularEquation {
  bool squared;
  Index count;
  const double* d;
  const double* z;

  /// pᵢ − pⱼ.
  [[nodiscard]] CORBEL_ON_BOTH double gap(Index i, Index j) const {
    return (d[i] - d[j]) * (squared ? d[i] + d[j] : 1.0);
  }
  /// pᵢ − λ.
  [[nodiscard]] CORBEL_ON_BOTH double distance(Index i, Root root) const {
    return gap(i, root.origin) - root.offset;
  }
};

/// The terms of f from the poles on one side of λ. They all have one sign.
struct SecularSum {
  double value = 0;
  double slope = 0;
  double rounding = 0;  ///< a bound on the error of `value`, in units of roundoff
};

/// Takes `count` poles from `farthest` on, so that the large terms come last.
template <class Crew>
CORBEL_ON_BOTH SecularSum sum_terms(const SecularEquation& equation, Root root, Index farthest,
                                    Index count, Index step) {
  constexpr double roundings_per_term = 8 + Crew::depth;
  SecularSum sum;
  for (Index taken = Crew::member(); taken < count; taken += Crew::size) {
    const Index i = farthest + taken * step;
    const double ratio = equation.z[i] / equation.distance(i, root);
    sum.value += equation.z[i] * ratio;
    sum.slope += ratio * ratio;
    sum.rounding += std::fabs(sum.value);
  }
  sum = {Crew::sum(sum.value), Crew::sum(sum.slope), Crew::sum(sum.rounding)};
  sum.rounding += roundings_per_term * std::fabs(sum.value);
  return sum;
}

/// The zero, between the poles at 0 and `other`, of the function c − s / t + S / (other − t) that
/// has f's value and each side's slope at `offset`: Li's "middle way". `other` is 0 past the last.
CORBEL_ON_BOTH inline double interpolate_root(double offset, double other, double value,
                                              double near_slope, double far_slope) {
  const double beyond = other - offset;
  const double c = value + near_slope * offset - far_slope * beyond;
  const double near_weight = near_slope * offset * offset;
  if (other == 0) return near_weight / c;
  const double far_weight = far_slope * beyond * beyond;
  const double linear = c * other + near_weight + far_weight;
  const double radical =
      std::hypot(c * other - near_weight + far_weight, 2 * std::sqrt(near_weight * far_weight));
  return linear > 0 ? 2 * near_weight * other / (linear + radical) : (linear - radical) / (2 * c);
}

/// The root above pole `j`. It cannot fail: the root stays bracketed, and if interpolation is slow
/// every other step halves the logarithm of the bracket's ratio.
template <class Crew = Alone>
CORBEL_ON_BOTH Root find_root(const SecularEquation& equation, Index j) {
  constexpr int unguarded_steps = 8;
  constexpr int most_steps = unguarded_steps + 2 * 64;  // a halving for each bit of a double
  constexpr double roundoff = DBL_EPSILON / 2;
  const Index last = equation.count - 1;

  double other = j == last ? 0 : equation.gap(j + 1, j);
  Root root{j, other / 2};
  if (j == last) {
    for (Index i = Crew::member(); i <= last; i += Crew::size) {
      root.offset += equation.z[i] * equation.z[i];
    }
    root.offset = Crew::sum(root.offset);
  }

  double inner = 0;  // inner <= |offset| <= outer
  double outer = 2 * root.offset;
  for (int step = 0; step < most_steps; ++step) {
    const SecularSum below = sum_terms<Crew>(equation, root, 0, j + 1, 1);
    const SecularSum above = sum_terms<Crew>(equation, root, last, last - j, -1);
    const double value = 1 + above.value + below.value;
    if (std::fabs(value) <= roundoff * (2 + below.rounding + above.rounding)) break;

    if (step == 0) {
      if (value < 0 && j < last) {
        root = {j + 1, -root.offset};
        other = -other;
      }
      // At the root, the origin's term is balanced by the far side, which is smaller than here.
      const double far_side = root.origin == j ? 1 + above.value : -below.value;
      inner = equation.z[root.origin] * equation.z[root.origin] / (2 * far_side);
    }
    const bool rising = root.origin == j;
    ((value > 0) == rising ? outer : inner) = std::fabs(root.offset);
    if (outer - inner <= 2 * roundoff * outer) break;

    const double guess = interpolate_root(root.offset, other, value, (rising ? below : above).slope,
                                          (rising ? above : below).slope);
    double size = rising ? guess : -guess;
    const bool guarded = step >= unguarded_steps && step % 2 == 0;
    if (guarded || !(inner < size && size < outer)) size = std::sqrt(inner * outer);
    root.offset = rising ? size : -size;
  }
  return root;
}

/// The equation with its computed roots. Origins are doubles so that ranks can share them by a sum.
struct SolvedEquation {
  SecularEquation equation;
  double* origins;
  double* offsets;
  double* weights;  ///< the ẑ for which the roots are exact, which makes the vectors orthogonal

  [[nodiscard]] CORBEL_ON_BOTH Root root(Index j) const {
    return {static_cast<Index>(origins[j]), offsets[j]};
  }

  /// ẑᵢ, by Löwner's formula.
  template <class Crew = Alone>
  [[nodiscard]] CORBEL_ON_BOTH double weight(Index i) const {
    double product = Crew::member() == 0 ? -equation.distance(i, root(i)) : 1;
    for (Index j = Crew::member(); j < equation.count; j += Crew::size) {
      if (j != i) product *= equation.distance(i, root(j)) / equation.gap(i, j);
    }
    return std::copysign(std::sqrt(Crew::product(product)), equation.z[i]);
  }

  /// Entry `i` of an eigenvector or right singular vector, which is not normalized.
  [[nodiscard]] CORBEL_ON_BOTH double right_entry(Index i, Root of) const {
    return weights[i] / equation.distance(i, of);
  }
  /// The same of the left singular vector, given the right one's.
  [[nodiscard]] CORBEL_ON_BOTH double left_entry(Index i, double right) const {
    return i == 0 ? -1 : equation.d[i] * right;
  }
};

}  // namespace corbel::cyclic::spectral
