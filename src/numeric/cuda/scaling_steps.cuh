// The steps by which rows and columns are scaled, on their exponents.
#pragma once

#include "numeric/cuda/elementwise.cuh"

namespace corbel::cuda {

/// Each sweep halves the exponents' distance from zero, so this many cover any double.
inline constexpr int most_sweeps = 14;
/// After a sweep with no larger step, every row and column has an entry within 2^this of 1.
inline constexpr int settled_step = 2;

/// What to take from the exponents of both its row and its column to bring a number in
/// [2^exponent, 2^(exponent + 1)) into [1/2, 2).
CORBEL_DEVICE int half_step(int exponent) { return (exponent + 1) >> 1; }

/// The larger of the real and imaginary parts' sizes, or 0 for NaN and Inf.
template <class V>
CORBEL_DEVICE double size_of(V x) {
  if (!has_finite_parts(x)) return 0;
  if constexpr (has_imaginary_part<V>) {
    return max(std::fabs(x.re), std::fabs(x.im));
  } else {
    return std::fabs(x);
  }
}

/// Whether Ruiz's iteration ends with these sweeps, the last of which had this largest step.
CORBEL_DEVICE bool is_settled_by(int sweeps, int step) {
  return step == 0 || sweeps == most_sweeps ||
         (sweeps >= equilibration_sweeps && step <= settled_step);
}

}  // namespace corbel::cuda
