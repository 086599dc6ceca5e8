// Scalings by powers of two, found from exponents alone so that nothing can overflow.
#pragma once

#include <span>

#include "core/pattern.hpp"

namespace corbel::cpu {

/// Moves each exponent half of the way that would bring an entry of exponent `maxima[i]` to 1.
/// Returns the largest step.
int apply_steps(const Array<int>& maxima, Array<int>& exponents);
/// Whether Ruiz's iteration ends with this sweep, counted from 1, which took that largest step.
bool is_last_sweep(int sweep, int step);

/// Scales the diagonal into [1/2, 2), where it is not zero. `scaling` has its final size.
template <class T>
void scale_diagonal(const Pattern& pattern, std::span<const T> values, int threads,
                    Scaling& scaling);

/// Improves a scaling by Ruiz's iteration in the infinity norm: `equilibration_sweeps` times, and
/// on while some row or column is still far from 1. `maxima` is workspace of the same size.
template <class T>
void equilibrate(const Pattern& pattern, std::span<const T> values, bool symmetric, int threads,
                 Scaling& scaling, Scaling& maxima);

}  // namespace corbel::cpu
