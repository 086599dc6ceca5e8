// The check of a Schur complement, by a probe.
#pragma once

#include "solver/engine.hpp"

namespace corbel {

/// Estimates of the relative error of S. They are infinite if S holds NaN or Inf.
struct SchurError {
  /// The larger of that in the caller's scale and that in the factors'.
  double strict = 0;
  /// The same, but an S that is zero but for rounding errors is judged beside the scaled A. That is
  /// fair only if the scaling was made for these very values.
  double lenient = 0;
};

/// The workbench's S must be unscaled. `scaling` is that of the factors.
template <class T>
SchurError estimate_schur_error(Engine<T>& engine, const Scaling& scaling);

}  // namespace corbel
