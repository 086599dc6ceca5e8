// The warp-wide instructions of the portable tensor-core kernel. In their fragments lane 4 g + t
// holds word t of row g of each 8 x 16-byte matrix.
#pragma once

#include "products/cuda/device.cuh"

#ifndef __CUDACC__
#include <emulator/warp_mma.hpp>
#else

namespace corbel::products::gpu {

/// Whether the current card runs a kernel's code for sm_75, as a later one does from its PTX.
template <class Arguments>
cudaError_t runs_turing_code(void (*kernel)(Arguments), bool& answer) {
  cudaFuncAttributes attributes{};
  const cudaError_t status =
      cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernel));
  answer = attributes.ptxVersion < 80;
  return status;
}

/// Starts to copy `bytes` of 16 aligned bytes to shared memory, and fills the rest with zeros.
CORBEL_DEVICE void start_partial_copy(char* to, const char* from, int bytes) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(to))),
               "l"(from), "r"(bytes)
               : "memory");
#else
  start_copy(to, from, bytes == copy_bytes_at_once);
#pragma unroll 1
  for (int k = 0; k < bytes % copy_bytes_at_once; ++k) to[k] = from[k];
#endif
}

/// Loads four matrices. Lane 8 q + r gives row r of matrix q.
template <bool Transposed>
CORBEL_DEVICE void load_matrices(unsigned (&words)[4], const char* row) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(row));
  if constexpr (Transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
  }
}

/// Tensor cores would truncate, which biases every product.
CORBEL_DEVICE unsigned round_to_tf32(unsigned bits) {
#if __CUDA_ARCH__ >= 800
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(__uint_as_float(bits)));
#endif
  return bits;
}

#define CORBEL_MMA(SHAPE, TYPE)                                    \
  asm("mma.sync.aligned." SHAPE ".row.col.f32." TYPE "." TYPE      \
      ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])             \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

/// C += A Bᵀ, for an A of 16 rows and a B of 8, each of 32 bytes. f32 stands for TF32.
template <Element Type>
CORBEL_DEVICE void warp_mma([[maybe_unused]] float* c, [[maybe_unused]] const unsigned* a,
                            [[maybe_unused]] const unsigned* b) {
#if __CUDA_ARCH__ >= 800
  if constexpr (Type == Element::f16) CORBEL_MMA("m16n8k16", "f16");
  if constexpr (Type == Element::bf16) CORBEL_MMA("m16n8k16", "bf16");
  if constexpr (Type == Element::f32) CORBEL_MMA("m16n8k8", "tf32");
#else
  if constexpr (Type == Element::f16) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
          "{%0,%1,%2,%3};"
          : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
          : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(b[half]));
    }
  } else {
    __trap();  // Turing's products of these types go to the tile kernel
  }
#endif
}

#undef CORBEL_MMA

}  // namespace corbel::products::gpu

#endif
