// What decides whether an entry equals its mirror image, wherever the two are kept.
#pragma once

#include <corbel/choices.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>

#include "numeric/standards.hpp"

namespace corbel {

/// Changes each bit of the result with each bit of the arguments (the finalizer of SplitMix64).
inline std::uint64_t mix(std::uint64_t hash, double number) {
  hash ^= std::bit_cast<std::uint64_t>(number + 0.0);  // the sum turns -0 into 0
  hash = (hash ^ (hash >> 30U)) * 0xbf58476d1ce4e5b9U;
  hash = (hash ^ (hash >> 27U)) * 0x94d049bb133111ebU;
  return hash ^ (hash >> 31U);
}

/// Of an entry in the lower triangle; a zero is no entry.
template <class T>
std::uint64_t hash_of(Index row, Index column, T value) {
  if (value == T{}) return 0;
  const std::uint64_t place =
      std::uint64_t{static_cast<std::uint32_t>(row)} << 32U | static_cast<std::uint32_t>(column);
  const std::uint64_t hash = mix(place * 0x9e3779b97f4a7c15U, std::real(value));
  return is_complex<T> ? mix(hash, std::imag(value)) : hash;
}

/// These sum to zero over a matrix that is exactly symmetric, or Hermitian if `conjugated`.
template <class T>
std::uint64_t asymmetry_term(Index i, Index j, T value, bool conjugated) {
  return (j <= i ? hash_of(i, j, value) : 0) -
         (j >= i ? hash_of(j, i, conjugated ? conjugate(value) : value) : 0);
}

/// An entry that is what cancellation left over is judged against the smaller `diagonal` entry.
template <class T>
bool differ_beyond_rounding(T a, T b, RealOf<T> diagonal) {
  const RealOf<T> size = std::max({std::abs(a), std::abs(b), diagonal});
  return std::abs(a - b) > asymmetry_epsilons * std::numeric_limits<RealOf<T>>::epsilon() * size;
}

template <class T>
struct Asymmetry {
  Index row = none;
  Index column = none;
  T value{};
  std::optional<T> mirror{};
};

/// Throws the InputError for a matrix that is declared of this kind.
template <class T>
[[noreturn]] void refuse_asymmetry(Kind kind, const Asymmetry<T>& fault, int base);

}  // namespace corbel
