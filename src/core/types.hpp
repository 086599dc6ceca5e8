// Integer and scalar types, and the array that holds them.
#pragma once

#include <corbel/choices.hpp>  // before `none` below, which GCC would say Operation::none shadows

#include <complex>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace corbel {

/// A row, column or front.
using Index = std::int32_t;
/// A place in an array of entries, or a count of them.
using Offset = std::int64_t;

/// No row, front or slot.
inline constexpr Index none = -1;

template <class T>
struct ScalarTraits {
  using Real = T;
  using Single = float;
  using Double = double;
};

template <class R>
struct ScalarTraits<std::complex<R>> {
  using Real = R;
  using Single = std::complex<float>;
  using Double = std::complex<double>;
};

template <class T>
using RealOf = typename ScalarTraits<T>::Real;
template <class T>
using SingleOf = typename ScalarTraits<T>::Single;
template <class T>
using DoubleOf = typename ScalarTraits<T>::Double;
template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, RealOf<T>>;

/// Unlike std::conj, keeps a real number real.
template <class T>
constexpr T conjugate(T x) {
  if constexpr (is_complex<T>) x = std::conj(x);
  return x;
}

/// Leaves new elements of trivial types unset.
template <class T>
struct UninitializedAllocator : std::allocator<T> {
  template <class U, class... Arguments>
  void construct(U* place, Arguments&&... arguments) {
    if constexpr (sizeof...(Arguments) > 0) {
      ::new (static_cast<void*>(place)) U(std::forward<Arguments>(arguments)...);
    } else if constexpr (!std::is_trivially_copyable_v<U>) {
      ::new (static_cast<void*>(place)) U;
    }
  }
};

/// A vector whose `resize(n)` does not write, so that threads can be the first to touch its pages.
template <class T>
using Array = std::vector<T, UninitializedAllocator<T>>;

}  // namespace corbel

/// Calls `INSTANTIATE(T)` for each of the four scalar types.
#define CORBEL_FOR_EACH_SCALAR(INSTANTIATE) \
  INSTANTIATE(float)                        \
  INSTANTIATE(double)                       \
  INSTANTIATE(std::complex<float>)          \
  INSTANTIATE(std::complex<double>)
