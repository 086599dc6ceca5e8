// A block of up to 64 rows in shared memory, and the notes on its pivots.
#pragma once

#include <cstdint>

#include "numeric/cuda/factor/assemble.cuh"
#include "numeric/cuda/factor/pivots.cuh"

namespace corbel::cuda {

/// The most pivots that are applied at once: the depth of one tensor-core instruction.
inline constexpr int strip_width = 8;

/// What a strip of pivots adds to the block is the product of these two.
template <class T, int Rows>
struct StripFactors {
  /// Shifts each pivot's line by 8 banks, so that a fragment's four lines do not collide.
  static constexpr int stride = Rows + 32 / sizeof(T);
  T multipliers[strip_width * stride];
  T pivot_rows[strip_width * stride];

  CORBEL_DEVICE T& multiplier(int row, int pivot) { return multipliers[pivot * stride + row]; }
  CORBEL_DEVICE T& pivot_row(int pivot, int column) { return pivot_rows[pivot * stride + column]; }
};

/// Per pivot, as pivot_store.cuh says.
template <class T, int Rows>
struct PivotScales {
  T own[Rows];
  T other[Rows];
  T inverse_own[Rows];
  T inverse_other[Rows];
};

template <class T, int Rows>
struct alignas(16) PivotNotes {
  union {
    StripFactors<T, Rows> strip;  ///< during the elimination
    PivotScales<T, Rows> scales;  ///< after it
  };
  std::uint8_t order[Rows];    ///< the row that each pivot came from
  std::uint8_t partner[Rows];  ///< the other half of a 2 x 2 pivot, or itself
  bool flips[Rows];            ///< the sign: in S, or of an exchange in LU
  bool has_pairs;
  int strip_end;
};

/// F has at most `Rows` rows, the first `pivots` of them pivots. The symmetric methods read its
/// lower triangle only.
template <class T, int Rows>
struct PivotBlock {
  Tile<T> f;
  int pivots;
  PivotRule<T> rule;
  PivotNotes<T, Rows>* notes;

  [[nodiscard]] CORBEL_DEVICE T diagonal(int k) const {
    return rule.conjugates() ? T(real_part(f(k, k))) : f(k, k);
  }
  [[nodiscard]] CORBEL_DEVICE bool is_unusable(T d) const {
    const bool cholesky = rule.method == Method::cholesky;
    return (cholesky & !(real_part(d) > rule.negligible)) | (magnitude(d) <= rule.negligible);
  }
  /// What takes the place of a 1 x 1 pivot. A failed Cholesky goes on, to no purpose but to end.
  [[nodiscard]] CORBEL_DEVICE T usable(T d) const {
    const Real<T> perturbed = std::copysign(rule.perturbation, real_part(d));
    return is_unusable(d) ? T(rule.method == Method::cholesky ? 1 : perturbed) : d;
  }
  [[nodiscard]] CORBEL_DEVICE PivotPair<T> pair(int k) const {
    return {diagonal(k), f(k + 1, k), diagonal(k + 1), rule.conjugates()};
  }
};

}  // namespace corbel::cuda
