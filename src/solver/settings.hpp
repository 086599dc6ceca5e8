// The caller's options, checked and with every default filled in, and the limits derived from them.
#pragma once

#include <corbel/options.hpp>

#include "numeric/standards.hpp"

namespace corbel {

struct Settings : Options {
  /// Throws InputError for a value out of range. `machine_epsilon` is that of the scalar type.
  Settings(Options options, double machine_epsilon);

  void set_tolerance(double value);
  /// Throws InputError unless the permutation, the regularization and the Schur rows suit n rows.
  void check_size(std::int64_t n) const;
  /// Throws InputError unless the two agree in all that an analysis depends on.
  void check_alike(const Settings& other) const;

  /// For factors of this precision.
  [[nodiscard]] Standards standards(Precision of_factors = Precision::full) const;
  /// It points into this object.
  [[nodiscard]] ExecutorSettings for_executor(Offset* releases = nullptr) const {
    return {threads, memory_limit, stream, &allocator, releases};
  }

  double epsilon;
  /// Whether the caller left the singularity threshold above the level of rounding errors.
  [[nodiscard]] bool detects_singularity() const { return *singularity_threshold >= epsilon; }
};

}  // namespace corbel
