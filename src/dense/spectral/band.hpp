// What a reduction leaves, and divide and conquer takes.
#pragma once

#include <vector>

#include "core/types.hpp"

namespace corbel::cyclic::spectral {

/// A real symmetric tridiagonal or upper bidiagonal matrix, with the same bits on every rank.
struct Band {
  bool bidiagonal = false;
  std::vector<double> diagonal;
  std::vector<double> beside;  ///< as long as `diagonal`, and ends in a zero

  [[nodiscard]] Index order() const { return static_cast<Index>(diagonal.size()); }
};

/// A subproblem: the rows [begin, end) of a band. In a bidiagonal one they reach into column `end`,
/// where there is one, and the right vector of that number is the subproblem's null vector.
struct Node {
  Index begin;
  Index end;
  bool bidiagonal;

  /// Up to this size LAPACK's QR iteration costs less than a merge's launches and messages.
  static constexpr Index leaf_size = 32;

  [[nodiscard]] Index size() const { return end - begin; }
  [[nodiscard]] bool is_leaf() const { return size() <= leaf_size; }
  /// The first row of the lower child. The row above it couples the two: if the band is bidiagonal,
  /// neither child has it.
  [[nodiscard]] Index split() const { return begin + size() / 2 + (bidiagonal ? 1 : 0); }
  [[nodiscard]] Node upper() const { return {begin, begin + size() / 2, bidiagonal}; }
  [[nodiscard]] Node lower() const { return {split(), end, bidiagonal}; }
  /// The end of the columns, in a band of that order.
  [[nodiscard]] Index reach(Index order) const { return bidiagonal && end < order ? end + 1 : end; }
};

}  // namespace corbel::cyclic::spectral
