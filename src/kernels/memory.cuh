// Loads, prefetches and asynchronous copies, with plain forms for cards that lack the fast ones.
#pragma once

#include <cstring>

#include "kernels/scalar.cuh"

namespace corbel::cuda {

/// Reads past the SM's own cache, as one must for what another block wrote in this launch.
template <class T>
CORBEL_DEVICE T load_shared_by_blocks(const T* source) {
#ifdef __CUDA_ARCH__
  if constexpr (has_imaginary_part<T>) {
    using Pair = std::conditional_t<sizeof(T) == sizeof(float2), float2, double2>;
    const Pair pair = __ldcg(reinterpret_cast<const Pair*>(source));
    return {pair.x, pair.y};
  } else {
    return __ldcg(source);
  }
#else
  return *source;
#endif
}

inline constexpr int cache_line_bytes = 128;

/// Starts to bring a line into the L2 cache.
CORBEL_DEVICE void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

inline constexpr int copy_bytes_at_once = 16;

/// Starts to copy 16 aligned bytes from global to shared memory, or zeros if `real` is false.
CORBEL_DEVICE void start_copy(void* to, const void* from, bool real) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(to))),
               "l"(from), "r"(real ? copy_bytes_at_once : 0)
               : "memory");
#elif defined(__CUDA_ARCH__)
  *static_cast<int4*>(to) = real ? __ldcg(static_cast<const int4*>(from)) : int4{};
#else
  real ? std::memcpy(to, from, copy_bytes_at_once) : std::memset(to, 0, copy_bytes_at_once);
#endif
}

/// The same for one number, which no block writes in this launch.
template <class T>
CORBEL_DEVICE void start_copy_of_one(T* to, const T* from, bool real) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(to))),
               "l"(from), "n"(sizeof(T)), "r"(real ? static_cast<int>(sizeof(T)) : 0)
               : "memory");
#else
  *to = real ? *from : T(0);
#endif
}

/// Ends a group of this thread's copies.
CORBEL_DEVICE void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until at most `Pending` of this thread's groups are unfinished.
template <int Pending>
CORBEL_DEVICE void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace corbel::cuda
