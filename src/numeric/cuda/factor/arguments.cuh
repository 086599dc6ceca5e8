// What the factorization kernels are given, and what they report.
#pragma once

#include <cstring>

#include "kernels/scalar.cuh"
#include "numeric/factors.hpp"
#include "symbolic/schedule/descriptors.hpp"

namespace corbel::cuda {

/// An integer that orders numbers by size, NaN above all, at no cost in floating-point arithmetic:
/// the leading 32 bits of the larger part, without the sign.
template <class T>
CORBEL_DEVICE unsigned size_key(T x) {
  if constexpr (has_imaginary_part<T>) {
    return max(size_key(x.re), size_key(x.im));
  } else if constexpr (std::is_same_v<T, float>) {
    return __float_as_uint(x) << 1 >> 1;
  } else {
    return static_cast<unsigned>(__double_as_longlong(x) >> 32) << 1 >> 1;
  }
}

/// What doubling a number adds to its key.
template <class T>
inline constexpr unsigned key_of_doubling = std::is_same_v<Real<T>, float> ? 1U << 23 : 1U << 20;

/// Entries of X up to this size are no growth, and are not worth an atomic operation.
inline constexpr float harmless_entry = 1.5F;

/// Everything starts at zero and only grows, by integer atomics, so the order does not matter.
struct alignas(16) Tally {
  unsigned abort;
  unsigned failed_position;   ///< complemented
  unsigned smallest_pivot;    ///< a complemented key
  unsigned largest_entry[2];  ///< of each side of X; keys
  unsigned negative;
  unsigned perturbed;
  unsigned null;
  unsigned delayed;
};

/// Where a factorization goes, whichever way it pivots.
template <class T>
struct FactorOutput {
  T* factors;
  Offset side_size;
  /// In the order of elimination. Their product is the determinant.
  T* pivots;
  /// Two words a block column, with a bit set for each negative entry of S.
  unsigned* signs;
  Tally* tally;

  [[nodiscard]] CORBEL_DEVICE T* side(int which) const { return factors + which * side_size; }
};

template <class T>
struct PivotRule {
  Method method;
  Real<T> negligible;
  Real<T> perturbation;
  Real<T> threshold;

  [[nodiscard]] CORBEL_DEVICE bool is_lu() const { return method == Method::lu; }
  [[nodiscard]] CORBEL_DEVICE int sides() const { return is_lu() ? 2 : 1; }
  /// Whether the upper triangle is the conjugate of the lower.
  [[nodiscard]] CORBEL_DEVICE bool conjugates() const {
    return has_imaginary_part<T> && (method == Method::cholesky || method == Method::ldlh);
  }
};

/// The device's copy of Structure and schedule::Descriptors.
template <class T>
struct FactorArguments {
  const schedule::FrontDescriptor* fronts{};
  const schedule::ChildLink* children{};
  const Index* rows_in_parent{};
  const Index* splits{};
  const Offset* entry_starts{};
  const FrontEntry* entries{};
  const T* values{};

  PivotRule<T> rule{};
  FactorOutput<T> output{};
  T* arena{};

  int* finished_children{};  ///< by front
  int* finished_levels{};
  int* finished_columns{};  ///< from FrontDescriptor::progress

  const schedule::Task* tasks{};
  Offset task_count{};
  unsigned long long* ticket{};
  /// Stands in for shared memory on cards that have too little for a tile; else null.
  void* spill{};
};

}  // namespace corbel::cuda
