// What a parser finds in a file, before it is assembled into a matrix.
#pragma once

#include <string>
#include <vector>

#include "core/types.hpp"

namespace corbel::io {

/// How the entries that a file leaves out follow from those that it has.
enum class Symmetry { general, symmetric, skew_symmetric, hermitian };

/// a(j, i), given a(i, j).
template <class T>
T mirror_image(T value, Symmetry symmetry) {
  if (symmetry == Symmetry::skew_symmetric) return -value;
  return symmetry == Symmetry::hermitian ? conjugate(value) : value;
}

/// Where a file starts column j of a dense matrix.
inline Offset first_stored_row(Offset j, Symmetry symmetry) {
  if (symmetry == Symmetry::general) return 0;
  return symmetry == Symmetry::skew_symmetric ? j + 1 : j;
}

struct Contents {
  Offset rows = 0;
  Offset columns = 0;
  bool complex = false;
  Symmetry symmetry = Symmetry::general;
  /// Dense values go column by column: the lower triangle only, unless the matrix is general.
  bool dense = false;
  /// Whether a file with a symmetry may give both a(i, j) and its mirror image, which then add up.
  bool may_repeat_mirror_images = false;
  /// Whether every entry is 1, however often it is given.
  bool ones = false;

  /// Of a sparse matrix: base 0, in range, in any order.
  Array<Index> row_indices{};
  Array<Index> column_indices{};
  /// One number an entry, or its real and imaginary parts.
  Array<double> values{};

  std::vector<std::string> warnings{};
  std::vector<std::string> comments{};

  [[nodiscard]] int numbers_per_value() const { return complex ? 2 : 1; }
};

/// Throws unless the shape is within the limits, and there is memory to read that many entries
/// into `contents` and to assemble them. Parsers call it before they believe a header.
void check_size(const Contents& contents, double entries);

/// Makes room for that many entries, and leaves them unset.
void resize(Contents& contents, Offset entries);

/// The number of values that a file has of a dense matrix.
Offset dense_entry_count(const Contents& contents);

}  // namespace corbel::io
