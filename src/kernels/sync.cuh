// How thread blocks of one launch wait for one another: on counters, or on the data itself.
#pragma once

#include "kernels/scalar.cuh"

namespace corbel::cuda {

/// Bounds a spin. A wait that outlasts every honest one raises `abort`, which ends all the others,
/// so that a fault becomes an error and never a hung card.
class Patience {
 public:
  CORBEL_DEVICE explicit Patience(unsigned* abort) : abort_(abort) {}

  /// Sleeps, and says whether to go on waiting.
  CORBEL_DEVICE bool pause(unsigned nanoseconds) {
#ifdef __CUDA_ARCH__
    if (nanoseconds > 0) __nanosleep(nanoseconds);
#else
    __nanosleep(nanoseconds);  // the emulator's turn to run another block
#endif
    if (++polls_ % polls_between_checks != 0) return true;
    if (polls_ >= most_polls) atomicExch(abort_, 1U);
    return *static_cast<volatile unsigned*>(abort_) == 0;
  }

 private:
  static constexpr unsigned polls_between_checks = 64;
  /// About a minute: a poll is a round trip to the L2 cache.
  static constexpr unsigned most_polls = 1U << 27;

  unsigned* abort_;
  unsigned polls_ = 0;
};

/// Nanoseconds between polls, on the critical path and off it.
inline constexpr unsigned short_pause = 20;
inline constexpr unsigned long_pause = 100;

CORBEL_DEVICE int load_acquire(const int* counter) {
#ifdef __CUDA_ARCH__
  int value = 0;
  asm volatile("ld.acquire.gpu.global.s32 %0, [%1];" : "=r"(value) : "l"(counter) : "memory");
  return value;
#else
  return *static_cast<const volatile int*>(counter);
#endif
}

/// Waits until a counter reaches `target`, and returns its value. After a barrier the whole block
/// sees what was written before the counter rose.
CORBEL_DEVICE int await_count(const int* counter, int target, unsigned* abort,
                              unsigned pause = short_pause) {
  Patience patience(abort);
  int value = load_acquire(counter);
  while (value < target && patience.pause(pause)) value = load_acquire(counter);
  return max(value, target);
}

/// After a barrier, makes the block's writes visible before this thread's next atomic operation.
CORBEL_DEVICE void release_writes() {
#ifdef __CUDA_ARCH__
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
#endif
}

// A value can announce itself: until it is published all bits of its place are set, which makes a
// NaN that no arithmetic produces. That saves a fence and a round trip.

template <class R>
CORBEL_DEVICE R unpublished_real() {
  if constexpr (std::is_same_v<R, float>) {
    return __uint_as_float(~0U);
  } else {
    return __longlong_as_double(-1LL);
  }
}

template <class T>
CORBEL_DEVICE bool is_unpublished(T value) {
  if constexpr (has_imaginary_part<T>) {
    return is_unpublished(value.re) || is_unpublished(value.im);
  } else if constexpr (std::is_same_v<T, float>) {
    return __float_as_uint(value) == ~0U;
  } else {
    return __double_as_longlong(value) == -1LL;
  }
}

/// Marks a place for a later launch to publish in.
template <class T>
CORBEL_DEVICE void retract(T* place) {
  if constexpr (has_imaginary_part<T>) {
    *place = {unpublished_real<Real<T>>(), unpublished_real<Real<T>>()};
  } else {
    *place = unpublished_real<T>();
  }
}

template <class T>
CORBEL_DEVICE void publish(T* place, T value) {
  if constexpr (has_imaginary_part<T>) {
    publish(&place->re, value.re);
    publish(&place->im, value.im);
  } else {
    // A caller's NaN may carry any bits, and arithmetic passes them on.
    if (is_unpublished(value)) value = T(NAN);
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<T, float>) {
      asm volatile("st.relaxed.gpu.global.f32 [%0], %1;" ::"l"(place), "f"(value));
    } else {
      asm volatile("st.relaxed.gpu.global.f64 [%0], %1;" ::"l"(place), "d"(value));
    }
#else
    *place = value;
#endif
  }
}

/// Reads a place that may not be published yet.
template <class T>
CORBEL_DEVICE T peek(const T* place) {
  if constexpr (has_imaginary_part<T>) {
    return {peek(&place->re), peek(&place->im)};
  } else {
#ifdef __CUDA_ARCH__
    T value = 0;
    if constexpr (std::is_same_v<T, float>) {
      asm volatile("ld.relaxed.gpu.global.f32 %0, [%1];" : "=f"(value) : "l"(place));
    } else {
      asm volatile("ld.relaxed.gpu.global.f64 %0, [%1];" : "=d"(value) : "l"(place));
    }
    return value;
#else
    return *static_cast<const volatile T*>(place);
#endif
  }
}

}  // namespace corbel::cuda
