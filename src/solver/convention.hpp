// How the factors that callers see, L D U, share out each pivot of L₀ D L₁ᵀ.
#pragma once

#include "numeric/factors.hpp"
#include "numeric/pivot.hpp"

namespace corbel {

/// The pivot is `ends[0] · middle · ends[1]ᵀ`. So L = L₀ ends[0], and Uᵀ = L₁ ends[1].
struct PivotShares {
  std::array<PivotMatrix, 2> ends;
  PivotMatrix middle;
};

inline PivotShares share_out(const PivotMatrix& d, Method method) {
  const PivotMatrix identity{d.order};
  if (method == Method::lu) return {{identity, d}, identity};
  if (method != Method::cholesky) return {{identity, identity}, d};
  const PivotMatrix root{1, std::sqrt(d.a.real())};
  return {{root, root}, identity};
}

/// A Number that holds a T.
template <class T>
T narrowed(Number number) {
  if constexpr (is_complex<T>) {
    return static_cast<T>(number);
  } else {
    return static_cast<T>(number.real());
  }
}

}  // namespace corbel
