// CUDA C++'s keywords, built-in variables and device functions, on top of the emulator's scheduler.
#pragma once

#include <bit>
#include <cmath>
#include <type_traits>

#include "emulator/simt.hpp"

// NOLINTBEGIN(readability-identifier-naming)

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
// Empty, because the standard library spells an attribute this way.
#define __noinline__

struct dim3 {
  unsigned x;
  unsigned y;
  unsigned z;
  constexpr dim3(unsigned first = 1, unsigned second = 1, unsigned third = 1)
      : x(first), y(second), z(third) {}
};

template <class T>
struct alignas(2 * sizeof(T)) EmulatedPair {
  T x, y;
};
template <class T>
struct alignas(16) EmulatedQuad {
  T x, y, z, w;
};
using int2 = EmulatedPair<int>;
using uint2 = EmulatedPair<unsigned>;
using float2 = EmulatedPair<float>;
using double2 = EmulatedPair<double>;
using int4 = EmulatedQuad<int>;
using uint4 = EmulatedQuad<unsigned>;
using float4 = EmulatedQuad<float>;

inline constinit thread_local dim3 threadIdx{0, 0, 0};
inline constinit thread_local dim3 blockIdx{0, 0, 0};
inline constinit thread_local dim3 blockDim;
inline constinit thread_local dim3 gridDim;
inline constexpr int warpSize = corbel::emulator::warp_size;

// Barriers and votes.

inline int __syncthreads_count(int predicate, int line = __builtin_LINE()) {
  return corbel::emulator::meet_block(predicate != 0, line).votes;
}
inline int __syncthreads_or(int predicate, int line = __builtin_LINE()) {
  return __syncthreads_count(predicate, line) != 0 ? 1 : 0;
}
inline int __syncthreads_and(int predicate, int line = __builtin_LINE()) {
  return __syncthreads_count(predicate == 0 ? 1 : 0, line) == 0 ? 1 : 0;
}
inline void __syncthreads(int line = __builtin_LINE()) { __syncthreads_count(0, line); }

/// Lanes may meet here from different branches.
inline void __syncwarp(unsigned mask = ~0U) { corbel::emulator::meet_warp(mask, false, 0); }
inline unsigned __ballot_sync(unsigned mask, int predicate, int line = __builtin_LINE()) {
  return corbel::emulator::meet_warp(mask, predicate != 0, line).votes;
}
inline int __any_sync(unsigned mask, int predicate, int line = __builtin_LINE()) {
  return __ballot_sync(mask, predicate, line) != 0 ? 1 : 0;
}
inline int __all_sync(unsigned mask, int predicate, int line = __builtin_LINE()) {
  return __ballot_sync(mask, predicate == 0 ? 1 : 0, line) == 0 ? 1 : 0;
}

// Shuffles, inside groups of `width` lanes.

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize,
              int line = __builtin_LINE()) {
  const int lane = static_cast<int>(threadIdx.x % warpSize & -width) | (source & (width - 1));
  const corbel::emulator::Meeting& meeting = corbel::emulator::gather(value, mask, line);
  if ((meeting.present >> lane & 1) == 0) {
    corbel::emulator::fail("a shuffle reads a lane that has returned", line);
  }
  return meeting.of<T>(lane);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize,
                  int line = __builtin_LINE()) {
  const int lane = static_cast<int>(threadIdx.x % warpSize);
  const int source = lane ^ bits;
  return __shfl_sync(mask, value, source > (lane | (width - 1)) ? lane : source, warpSize, line);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize,
                   int line = __builtin_LINE()) {
  const int lane = static_cast<int>(threadIdx.x) & (width - 1);
  const int source = lane + static_cast<int>(delta);
  return __shfl_sync(mask, value, source < width ? source : lane, width, line);
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize,
                 int line = __builtin_LINE()) {
  const int lane = static_cast<int>(threadIdx.x) & (width - 1);
  const int source = lane - static_cast<int>(delta);
  return __shfl_sync(mask, value, source >= 0 ? source : lane, width, line);
}

// Memory. A launch runs on one host thread, so every access is atomic and in order already.

inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __nanosleep(unsigned /*nanoseconds*/) { corbel::emulator::yield(); }
[[noreturn]] inline void __trap() { corbel::emulator::fail("the kernel trapped"); }

#define CORBEL_EMULATE_LOAD(NAME) \
  template <class T>              \
  T NAME(const T* place) {        \
    return *place;                \
  }
CORBEL_EMULATE_LOAD(__ldg)
CORBEL_EMULATE_LOAD(__ldcg)
CORBEL_EMULATE_LOAD(__ldcs)
CORBEL_EMULATE_LOAD(__ldcv)
#undef CORBEL_EMULATE_LOAD

template <class T>
void __stcg(T* place, std::type_identity_t<T> value) {
  *place = value;
}
template <class T>
void __stcs(T* place, std::type_identity_t<T> value) {
  *place = value;
}

/// Floating-point atomics are left out on purpose: their results depend on timing.
template <class T>
concept EmulatedAtomic = std::is_same_v<T, int> || std::is_same_v<T, unsigned> ||
    std::is_same_v<T, long long> || std::is_same_v<T, unsigned long long>;

#define CORBEL_EMULATE_ATOMIC(NAME, RESULT)               \
  template <EmulatedAtomic T>                             \
  T NAME(T* place, std::type_identity_t<T> value) {       \
    const T old = *place;                                 \
    *place = (RESULT);                                    \
    if (*place != old) corbel::emulator::note_progress(); \
    return old;                                           \
  }
CORBEL_EMULATE_ATOMIC(atomicExch, value)
CORBEL_EMULATE_ATOMIC(atomicAdd, old + value)
CORBEL_EMULATE_ATOMIC(atomicSub, old - value)
CORBEL_EMULATE_ATOMIC(atomicMax, old < value ? value : old)
CORBEL_EMULATE_ATOMIC(atomicMin, old < value ? old : value)
CORBEL_EMULATE_ATOMIC(atomicOr, old | value)
CORBEL_EMULATE_ATOMIC(atomicAnd, old& value)
CORBEL_EMULATE_ATOMIC(atomicXor, old ^ value)
#undef CORBEL_EMULATE_ATOMIC

template <EmulatedAtomic T>
T atomicCAS(T* place, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return *place == expected ? atomicExch(place, value) : *place;
}

// Bits and arithmetic.

inline int __popc(unsigned x) { return std::popcount(x); }
inline int __popcll(unsigned long long x) { return std::popcount(x); }
inline int __ffs(unsigned x) { return x == 0 ? 0 : std::countr_zero(x) + 1; }
inline int __ffsll(unsigned long long x) { return x == 0 ? 0 : std::countr_zero(x) + 1; }
inline int __clz(unsigned x) { return std::countl_zero(x); }
inline int __clzll(unsigned long long x) { return std::countl_zero(x); }

inline int __float_as_int(float x) { return std::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return std::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return std::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return std::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return std::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return std::bit_cast<double>(x); }
inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(static_cast<long long>(high) << 32 | static_cast<unsigned>(low));
}

inline double rsqrt(double x) { return 1 / std::sqrt(x); }
inline float rsqrt(float x) { return 1 / std::sqrt(x); }
inline float rsqrtf(float x) { return rsqrt(x); }

/// As in CUDA, `min` and `max` prefer a number to a NaN.
template <class A, class B, class Common = std::common_type_t<A, B>>
Common min(A a, B b) {
  const auto first = static_cast<Common>(a);
  const auto second = static_cast<Common>(b);
  return second < first || std::isnan(first) ? second : first;
}
template <class A, class B, class Common = std::common_type_t<A, B>>
Common max(A a, B b) {
  const auto first = static_cast<Common>(a);
  const auto second = static_cast<Common>(b);
  return second > first || std::isnan(first) ? second : first;
}

// NOLINTEND(readability-identifier-naming)
