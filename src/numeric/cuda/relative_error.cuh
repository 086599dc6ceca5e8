// One row's share in a backward error.
#pragma once

#include <cfloat>

#include "kernels/scalar.cuh"

namespace corbel::cuda {

/// r / (a x + b), with 0/0 as 0. Where a sum has overflowed the result errs on the large side.
CORBEL_DEVICE double relative(double r, double a, double x, double b) {
  if (r == 0) return 0;
  double bound = a * x + b;
  if (!(bound >= DBL_MIN && bound <= DBL_MAX) && a > 0) {
    const double divisor = min(a, DBL_MAX);
    r /= divisor;
    bound = min(x + b / divisor, DBL_MAX);
  }
  return r / bound;
}

}  // namespace corbel::cuda
