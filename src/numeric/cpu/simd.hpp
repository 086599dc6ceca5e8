// Runs a kernel with the widest vector instructions that this processor has.
#pragma once

#include <type_traits>

namespace corbel::cpu {

template <int Bytes>
using VectorBytes = std::integral_constant<int, Bytes>;

/// Marks a kernel and all that it calls. Inlining is what compiles them for each instruction set.
#define CORBEL_KERNEL __attribute__((always_inline))

#ifdef __x86_64__
template <class Kernel>
[[gnu::target("avx512f,avx512vl,avx512dq,avx2,fma")]] auto run_with_avx512(const Kernel& kernel) {
  return kernel(VectorBytes<64>{});
}

template <class Kernel>
[[gnu::target("avx2,fma")]] auto run_with_avx2(const Kernel& kernel) {
  return kernel(VectorBytes<32>{});
}
#endif

/// Calls `kernel(VectorBytes<B>{})`, compiled for vectors of B bytes.
template <class Kernel>
auto vectorized(const Kernel& kernel) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) {
    return run_with_avx512(kernel);
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return run_with_avx2(kernel);
#endif
  return kernel(VectorBytes<16>{});
}

}  // namespace corbel::cpu
