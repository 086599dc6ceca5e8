// Which kind of matrix the values make. All values here are in host memory and in pattern order.
// Of a rank's part of a matrix they lack some of the diagonal, which `diagonal` then holds whole.
#pragma once

#include <span>

#include "numeric/factors.hpp"
#include "solver/problem.hpp"

namespace corbel {

/// Throws InputError if there is a NaN or Inf.
template <class T>
void require_finite(const Problem& problem, std::span<const T> values, int threads);

/// The declared kind, if the values bear it out, and InputError if not. With none declared, the
/// kind with the fastest method that may work: `spd` is only plausible until Cholesky succeeds.
/// NaN and Inf are an InputError too.
template <class T>
Kind find_kind(const Problem& problem, std::span<const T> values, const Settings& settings,
               std::span<const T> diagonal = {});

/// Whether the values have the symmetry of `kind`, up to rounding errors.
template <class T>
bool has_symmetry(Kind kind, const Problem& problem, std::span<const T> values, int threads,
                  std::span<const T> diagonal = {});

/// The kind to plan for while there are no values.
Kind guess_kind(const Problem& problem, const Settings& settings);

template <class T>
constexpr Kind indefinite_kind = is_complex<T> ? Kind::hermitian : Kind::symmetric;

template <class T>
constexpr Method method_for(Kind kind) {
  if (kind == Kind::spd) return Method::cholesky;
  if (kind == Kind::general) return Method::lu;
  return kind == Kind::hermitian && is_complex<T> ? Method::ldlh : Method::ldlt;
}

/// Whether a matrix of this kind has real eigenvalues, and so an inertia.
template <class T>
constexpr bool is_self_adjoint(Kind kind) {
  return kind != Kind::general && !(is_complex<T> && kind == Kind::symmetric);
}

}  // namespace corbel
