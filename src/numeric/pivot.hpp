// One pivot of C = L₀ D L₁ᵀ, in a form that is the same for every device, method and scalar type.
#pragma once

#include <array>
#include <complex>
#include <functional>
#include <span>

#include "core/types.hpp"

namespace corbel {

/// Holds any scalar exactly.
using Number = std::complex<double>;

/// A matrix [a b; c d] of order 2, or [a] of order 1.
struct PivotMatrix {
  int order = 1;
  Number a = 1;
  Number b = 0;
  Number c = 0;
  Number d = 1;

  [[nodiscard]] Number operator()(int i, int j) const {
    if (i == 0) return j == 0 ? a : b;
    return j == 0 ? c : d;
  }
  [[nodiscard]] PivotMatrix transposed() const { return {order, a, c, b, d}; }
  [[nodiscard]] PivotMatrix conjugated_if(bool condition) const {
    return condition ? PivotMatrix{order, conj(a), conj(b), conj(c), conj(d)} : *this;
  }
  /// A dropped pivot is zero, and so is its inverse.
  [[nodiscard]] PivotMatrix inverse() const {
    if (order == 1) return {1, a == 0.0 ? a : 1.0 / a};
    const Number factor = 1.0 / (a * d - b * c);
    return {2, d * factor, -b * factor, -c * factor, a * factor};
  }
  friend PivotMatrix operator*(const PivotMatrix& x, const PivotMatrix& y) {
    if (x.order == 1) return {1, x.a * y.a};
    return {2, x.a * y.a + x.b * y.c, x.a * y.b + x.b * y.d, x.c * y.a + x.d * y.c,
            x.c * y.b + x.d * y.d};
  }
};

/// L₀ and L₁ are unit lower triangular in the order of elimination. Side 0 is that of the rows, and
/// side 1 that of the columns. For a symmetric method L₁ is L₀ or its conjugate.
struct Pivot {
  struct Side {
    std::array<Index, 2> positions{};
    /// A forward sweep with this side leaves `gain` times the pivot's part of L⁻¹ x at `slots`.
    std::array<Index, 2> slots{};
    PivotMatrix gain;
    /// The pivot's columns of L, one after another, and the positions of their rows. Only where
    /// they were asked for, and for a symmetric method only on side 0.
    std::span<const Number> below;
    std::span<const Index> below_positions;
  };

  PivotMatrix d;
  std::array<Side, 2> sides;
};

using PivotVisitor = std::function<void(const Pivot&)>;

}  // namespace corbel
