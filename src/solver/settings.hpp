// The caller's options, checked and with every default filled in, and the limits derived from them.
#pragma once

#include <corbel/options.hpp>

namespace corbel {

struct Settings : Options {
  /// Throws InputError for a value out of range. `machine_epsilon` is that of the scalar type.
  Settings(Options options, double machine_epsilon);

  /// Throws InputError unless the permutation and the regularization suit n rows.
  void check_size(std::int64_t n) const;

  double epsilon;
  /// Whether the caller left the singularity threshold above the level of rounding errors.
  [[nodiscard]] bool detects_singularity() const { return *singularity_threshold >= epsilon; }
};

}  // namespace corbel
