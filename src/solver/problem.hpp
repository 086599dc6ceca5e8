// The pattern of the caller's matrix, and the way from the caller's values to pattern order.
#pragma once

#include <corbel/matrix.hpp>

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/pattern.hpp"
#include "solver/settings.hpp"

namespace corbel {

struct Problem {
  std::shared_ptr<const Pattern> pattern;
  std::shared_ptr<const ValueMap> map;
  int base = 0;
  /// Whether one triangle stands for both, and whether its mirror image is then conjugated.
  bool mirrored = false;
  bool conjugated = false;
  /// What regularization adds to the diagonal; empty for nothing.
  std::vector<double> shift;
  /// The rows and columns that are not eliminated.
  std::vector<Index> border;

  /// What one of several ranks holds of a matrix: its own rows, and others that they need.
  struct Part {
    Index n;                                    ///< of the whole
    std::shared_ptr<const Array<Index>> names;  ///< row of the pattern -> row of the whole
  };
  std::optional<Part> part;

  [[nodiscard]] Offset name_of(Offset row) const { return part ? (*part->names)[row] : row; }
};

/// The indices themselves, or if they are in device memory a view of `copy`, which takes them.
IndexSpan on_host(const IndexSpan& indices, Array<std::byte>& copy, CUstream_st* stream);

/// A problem that still lacks its pattern, its map and its shift. Reads no array.
Problem conventions_of(const SparsePattern& given, bool is_complex, const Settings& settings);

/// Checks and converts a pattern in host or device memory.
Problem make_problem(const SparsePattern& given, bool is_complex, const Settings& settings);

/// No check could make up for a Schur complement from narrow factors.
inline Precision first_precision(const Problem& problem, const Settings& settings) {
  return problem.border.empty() ? settings.precision : Precision::full;
}

/// The map of values that come in pattern order.
std::shared_ptr<const ValueMap> identity_map(const Pattern& pattern);

/// Throws InputError unless there is one value for each entry that the caller gave.
void check_value_count(Offset entries, const void* values, std::size_t count);
inline void check_value_count(const Problem& problem, const void* values, std::size_t count) {
  check_value_count(problem.map->given, values, count);
}

/// Throws the InputError for a NaN or Inf at this entry, in pattern order.
[[noreturn]] void refuse_non_finite(const Problem& problem, Offset entry);

/// Brings the caller's values to host memory and into pattern order, copying only where it must.
/// Each result lasts until the next call.
template <class T>
class HostValues {
 public:
  std::span<const T> as_given(std::span<const T> values, const Settings& settings);
  std::span<const T> in_pattern_order(const Problem& problem, std::span<const T> values,
                                      const Settings& settings);

 private:
  Array<T> downloaded_;
  Array<T> gathered_;
};

/// The place of entry (row, column) in pattern order, or `none`.
Offset find_entry(const Pattern& pattern, Index row, Index column);

}  // namespace corbel
