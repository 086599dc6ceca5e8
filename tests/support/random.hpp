// Seeded random numbers that, unlike the standard distributions, are the same on every platform.
#pragma once

#include <cstdint>

#include "core/types.hpp"

namespace corbel::test {

/// The SplitMix64 generator.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }

  /// In [0, count).
  Index below(Index count) {
    return static_cast<Index>(bits() % static_cast<std::uint64_t>(count));
  }

  /// In [-1, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-52 - 1; }

  /// Each part is in [-1, 1].
  template <class T>
  T scalar() {
    const auto real = static_cast<RealOf<T>>(uniform());
    if constexpr (is_complex<T>) {
      return {real, static_cast<RealOf<T>>(uniform())};
    } else {
      return real;
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace corbel::test
