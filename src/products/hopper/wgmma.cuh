// The instructions of a warpgroup, which need sm_90a. tests/products emulates this file.
#pragma once

#include "products/cuda/device.cuh"

namespace corbel::products::gpu {

template <int Registers>
CORBEL_DEVICE void keep_only_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}
template <int Registers>
CORBEL_DEVICE void take_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

/// x and y in a 16-bit format, with x in the low half.
template <Element Type>
CORBEL_DEVICE unsigned to_pair(float x, float y) {
  unsigned bits;
  if constexpr (Type == Element::f16) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(y), "f"(x));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(y), "f"(x));
  }
  return bits;
}

/// Keeps the compiler from moving a use of the sums across this point.
template <int Count>
CORBEL_DEVICE void pin(float (&sums)[Count]) {
#pragma unroll
  for (int k = 0; k < Count; ++k) asm volatile("" : "+f"(sums[k])::"memory");
}

/// Begins and ends a group of `wgmma`.
CORBEL_DEVICE void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
CORBEL_DEVICE void commit_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits until at most `Pending` of this warp's groups are unfinished.
template <int Pending>
CORBEL_DEVICE void await_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// The instruction names each of its sums, and inline PTX takes nothing but literals.
#define CORBEL_TEN(T) \
  "%" #T "0,%" #T "1,%" #T "2,%" #T "3,%" #T "4,%" #T "5,%" #T "6,%" #T "7,%" #T "8,%" #T "9,"
#define CORBEL_THIRTY CORBEL_TEN() CORBEL_TEN(1) CORBEL_TEN(2)
#define CORBEL_SIXTY CORBEL_THIRTY CORBEL_TEN(3) CORBEL_TEN(4) CORBEL_TEN(5)
#define CORBEL_NAMES_64 CORBEL_THIRTY "%30,%31"
#define CORBEL_NAMES_128 CORBEL_SIXTY "%60,%61,%62,%63"
#define CORBEL_NINETY CORBEL_SIXTY CORBEL_TEN(6) CORBEL_TEN(7) CORBEL_TEN(8)
#define CORBEL_NAMES_192 CORBEL_NINETY "%90,%91,%92,%93,%94,%95"
#define CORBEL_NAMES_256                     \
  CORBEL_NINETY CORBEL_TEN(9) CORBEL_TEN(10) \
      CORBEL_TEN(11) "%120,%121,%122,%123,%124,%125,%126,%127"
#define CORBEL_FOUR(K) "+f"(sums[K]), "+f"(sums[(K) + 1]), "+f"(sums[(K) + 2]), "+f"(sums[(K) + 3])
#define CORBEL_SIXTEEN(K) \
  CORBEL_FOUR(K), CORBEL_FOUR((K) + 4), CORBEL_FOUR((K) + 8), CORBEL_FOUR((K) + 12)
#define CORBEL_SUMS_64(K) CORBEL_SIXTEEN(K), CORBEL_SIXTEEN((K) + 16)
#define CORBEL_SUMS_128(K) CORBEL_SUMS_64(K), CORBEL_SUMS_64((K) + 32)
#define CORBEL_SUMS_192(K) CORBEL_SUMS_128(K), CORBEL_SUMS_64((K) + 64)
#define CORBEL_SUMS_256(K) CORBEL_SUMS_128(K), CORBEL_SUMS_128((K) + 64)

#define CORBEL_WGMMA(N, DEPTH, A, B, DESCRIPTORS, ADD, TRANSPOSES)                              \
  if constexpr (2 * Count == (N) && Form::left == Element::A && Form::right == Element::B) {    \
    asm volatile("{\n .reg .pred p;\n setp.ne.b32 p, " ADD                                      \
                 ", 0;\n"                                                                       \
                 "wgmma.mma_async.sync.aligned.m64n" #N "k" #DEPTH ".f32." #A "." #B            \
                 " {" CORBEL_NAMES_##N "}, " DESCRIPTORS ", p, 1, 1" TRANSPOSES ";\n}"          \
                 : CORBEL_SUMS_##N(0)                                                           \
                 : "l"(left), "l"(right), "r"(add ? 1 : 0), "n"(Form::left_transposed ? 1 : 0), \
                   "n"(Form::right_transposed ? 1 : 0));                                        \
  }
#define CORBEL_WGMMA_16_BITS(N, DESCRIPTORS, ADD, TRANSPOSES)      \
  CORBEL_WGMMA(N, 16, f16, f16, DESCRIPTORS, ADD, ", " TRANSPOSES) \
  CORBEL_WGMMA(N, 16, bf16, bf16, DESCRIPTORS, ADD, ", " TRANSPOSES)
#define CORBEL_WGMMA_8_BITS(N, DESCRIPTORS, ADD)        \
  CORBEL_WGMMA(N, 32, e4m3, e4m3, DESCRIPTORS, ADD, "") \
  CORBEL_WGMMA(N, 32, e4m3, e5m2, DESCRIPTORS, ADD, "") \
  CORBEL_WGMMA(N, 32, e5m2, e4m3, DESCRIPTORS, ADD, "") \
  CORBEL_WGMMA(N, 32, e5m2, e5m2, DESCRIPTORS, ADD, "")

/// Starts sums = left · rightᵀ, or += if `add`, for 64 rows by 2 `Count`, 32 bytes deep. Warp w has
/// rows 16 w on, as fragments of 16 x 8 side by side.
template <class Form, int Count>
CORBEL_DEVICE void wgmma(float (&sums)[Count], std::uint64_t left, std::uint64_t right, bool add) {
  static_assert(Count == 32 || Count == 64 || Count == 96 ||
                (Count == 128 && bytes_of(Form::left) == 2));
  CORBEL_WGMMA_16_BITS(64, "%32, %33", "%34", "%35, %36")
  CORBEL_WGMMA_16_BITS(128, "%64, %65", "%66", "%67, %68")
  CORBEL_WGMMA_16_BITS(192, "%96, %97", "%98", "%99, %100")
  CORBEL_WGMMA_16_BITS(256, "%128, %129", "%130", "%131, %132")
  CORBEL_WGMMA_8_BITS(64, "%32, %33", "%34")
  CORBEL_WGMMA_8_BITS(128, "%64, %65", "%66")
  CORBEL_WGMMA_8_BITS(192, "%96, %97", "%98")
}

}  // namespace corbel::products::gpu
