// Substitution with the unit lower trapezoid of one front.
#pragma once

#include "numeric/cpu/block.hpp"

namespace corbel::cpu {

/// The matrix M = [L₁ 0; L₂ I] of this order, where L has `columns` columns and a unit diagonal.
/// Row i of the vectors is column i of `x`, whose stride is their number.
template <class T>
struct Trapezoid {
  Block<T> l;
  Index order;
  Index columns;
  Block<T> x;
  bool shared;

  /// x <- M⁻¹ x.
  void solve() const;
  /// x <- M⁻ᵀ x.
  void solve_transposed() const;

 private:
  void solve(Index begin, Index end) const;
  void solve_transposed(Index begin, Index end) const;
  void subtract_below(Index begin, Index middle, Index end) const;
  void subtract_above(Index begin, Index middle, Index end) const;
};

}  // namespace corbel::cpu
