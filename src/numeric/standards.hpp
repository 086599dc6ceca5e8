// What pivots and residuals are held to, on the host and in kernels alike.
#pragma once

#include <algorithm>
#include <cmath>

#include "numeric/executor.hpp"

#ifdef __CUDACC__
#define CORBEL_IN_KERNELS_TOO __host__ __device__
#else
#define CORBEL_IN_KERNELS_TOO
#endif

namespace corbel {

/// Assembling a(i, j) and a(j, i) in different orders leaves them about this many epsilons apart.
inline constexpr double asymmetry_epsilons = 32;
/// Smallest pivots within this factor count as alike.
inline constexpr double familiar_margin = 8;
/// Beyond this many steps of refinement, a Krylov method does better.
inline constexpr int most_refinement_steps = 20;

/// A step of the test for singularity that leaves more than this share of its vector has stalled.
/// Even good factors may stall once or twice, before their largest errors cancel.
inline constexpr double stalled_probe = 0.5;
inline constexpr int probe_stalls_allowed = 2;

/// The matrix is regular once only this share of the test's vector is left. `perturbation` is the
/// size that pivots were raised to, or 0.
inline double probe_goal(double singular_value, double perturbation) {
  // Inverse iteration gives a null vector a far larger share than this.
  constexpr double vanished = 1e-6;
  // A null vector whose pivot was perturbed is outgrown by any smaller singular value.
  const double handicap = singular_value < perturbation ? singular_value / perturbation : 1;
  return vanished * handicap * handicap;
}

/// Where pivots can only be perturbed, one that is not quite negligible would still cause ruinous
/// growth. Any much larger may be true, and then perturbing it would stall refinement.
inline FactorRequest for_local_pivoting(FactorRequest request) {
  if (request.method != Method::cholesky) {
    request.negligible = std::max(request.negligible, std::pow(request.perturbation, 1.5));
  }
  return request;
}

struct Standards {
  double epsilon = 0;         ///< of the matrix's scalar
  double factor_epsilon = 0;  ///< of the factors'
  double tolerance = 0;
  double singularity_threshold = 0;

  /// Has pivots up to `drop_below` dropped or perturbed, unless even those are to be kept.
  [[nodiscard]] FactorRequest request(double drop_below, bool keeps_small_pivots) const {
    FactorRequest request;
    request.negligible = std::max(drop_below, factor_epsilon > epsilon ? factor_epsilon : 0);
    if (keeps_small_pivots || request.negligible == 0) {
      request.negligible = factor_epsilon * factor_epsilon;
    }
    // This balances the change to the matrix against the growth that the pivot causes.
    request.perturbation = std::max(std::sqrt(factor_epsilon), request.negligible);
    return request;
  }

  /// A pivot no larger may be zero but for rounding errors, or below the singularity threshold.
  [[nodiscard]] CORBEL_IN_KERNELS_TOO double suspicious_pivot(double n, double growth) const {
    // The errors of n rows add up in a pivot that should be zero; this allows for uneven weights.
    constexpr double margin = 100;
    // In full precision a pivot this large is sound, whatever the size of the matrix.
    constexpr double sound_pivot = 1e-2;
    const double noise = margin * factor_epsilon * (n + std::sqrt(n) * growth);
    const double bound = std::fmax(noise, n * singularity_threshold);
    if (factor_epsilon > epsilon) return bound;
    return std::fmax(singularity_threshold, std::fmin(bound, sound_pivot));
  }

  /// Whether factors with this growth are those of A to two thirds of their digits.
  [[nodiscard]] CORBEL_IN_KERNELS_TOO bool is_modest(double growth) const {
    return growth * std::cbrt(factor_epsilon) <= 1;
  }

  /// Iteration aims a little below the tolerance, since the caller's own check will round
  /// otherwise.
  [[nodiscard]] CORBEL_IN_KERNELS_TOO double aim() const { return 0.9 * tolerance; }

  /// Refinement goes on while each step halves the error.
  [[nodiscard]] CORBEL_IN_KERNELS_TOO bool is_worth_refining(double error, double previous) const {
    return error > aim() && error < 0.5 * previous;
  }

  [[nodiscard]] CORBEL_IN_KERNELS_TOO bool is_inaccurate(const Residual& residual) const {
    return !(residual.backward_error <= tolerance && residual.scaled_error <= tolerance);
  }

  /// An x that proves the condition number to be above 1 / √epsilon.
  [[nodiscard]] CORBEL_IN_KERNELS_TOO bool is_large(const Residual& residual) const {
    return std::sqrt(epsilon) * residual.scaled_x > residual.scaled_b;
  }

  /// The largest relative error that counts as small: a third of the digits are right.
  [[nodiscard]] CORBEL_IN_KERNELS_TOO double trusted_share() const { return std::cbrt(epsilon); }

  /// An x so large that its small backward error says little about b - A x.
  [[nodiscard]] CORBEL_IN_KERNELS_TOO bool is_huge(const Residual& residual) const {
    const double noise = epsilon * residual.scaled_x;
    const double unexplained =
        is_inaccurate(residual) ? noise : std::fmax(noise, residual.scaled_r);
    return unexplained > trusted_share() * residual.scaled_b;
  }
};

}  // namespace corbel
