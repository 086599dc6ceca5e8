// What the values suggest before any factorization: a scaling, and large entries for the pivots.
#pragma once

#include <corbel/options.hpp>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <span>

#include "core/pattern.hpp"

namespace corbel {

/// All empty where the diagonal is strong enough as it is.
struct Preparation {
  Scaling scaling;
  /// As in AnalysisRequest; each is empty if it would change nothing.
  Array<Index> row_of_column;
  Array<Index> partner;

  [[nodiscard]] bool is_matched() const { return !scaling.rows.empty(); }
  [[nodiscard]] bool reorders() const { return !row_of_column.empty() || !partner.empty(); }
};

/// The modulus of a finite number, which for a complex one might overflow.
template <class T>
double magnitude_of(T value) {
  return std::min(std::abs(DoubleOf<T>(value)), std::numeric_limits<double>::max());
}

/// For a matrix that has rows, and is not positive definite.
Preparation match(Kind kind, const Pattern& pattern, std::span<const double> magnitudes,
                  int threads);

/// Matches if the diagonal is weak, or `always`. `values` are finite and in pattern order. The
/// rows and columns of a border are left out of the matching.
template <class T>
Preparation prepare(Kind kind, const Pattern& pattern, std::span<const T> values, bool always,
                    int threads, std::span<const Index> border = {});

/// Tells whether values have been seen before, without keeping them.
std::size_t fingerprint(std::span<const std::byte> bytes, int threads);

}  // namespace corbel
