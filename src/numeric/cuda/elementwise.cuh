// What the kernels around the factorization share: grids, powers of two, and maxima.
#pragma once

#include <cfloat>

#include "kernels/launch.cuh"
#include "kernels/spmv.cuh"
#include "numeric/cuda/context.hpp"

namespace corbel::cuda {

inline constexpr int elementwise_threads = 256;

inline unsigned blocks_for(Offset count, int per_block) {
  return static_cast<unsigned>((count + per_block - 1) / per_block);
}

/// Enqueues a kernel with one thread for each of `count` elements, and a few to spare.
template <class Arguments>
void launch_elementwise(Context& context, void (*kernel)(Arguments), Offset count,
                        const std::type_identity_t<Arguments>& arguments, const char* action) {
  const Grid grid{blocks_for(count, elementwise_threads), elementwise_threads};
  check(launch(kernel, grid, context.stream(), arguments), action);
}

CORBEL_DEVICE Offset global_thread() { return Offset{blockIdx.x} * blockDim.x + threadIdx.x; }

/// x · 2^exponent, in double precision, for any exponent. Unlike ldexp it has no branch, which
/// would keep the compiler from starting later loads early.
template <class V>
CORBEL_DEVICE Wide<V> times_power_of_two(V x, int exponent) {
  // Beyond this every double overflows or vanishes, and a third of it is a normal number's
  // exponent.
  constexpr int limit = 3000;
  const auto power = [](int e) { return __hiloint2double((e + DBL_MAX_EXP - 1) << 20, 0); };
  const int clamped = max(-limit, min(limit, exponent));
  const int third = clamped / 3;
  return Wide<V>(x) * power(third) * power(third) * power(clamped - 2 * third);
}

template <class V>
CORBEL_DEVICE bool has_finite_parts(V x) {
  if constexpr (has_imaginary_part<V>) {
    return has_finite_parts(x.re) && has_finite_parts(x.im);
  } else {
    return std::fabs(x) <= (sizeof(V) == sizeof(float) ? V(FLT_MAX) : V(DBL_MAX));
  }
}

/// The place of entry (row, row), or `none`.
CORBEL_DEVICE Offset find_diagonal(const CsrRows& rows, Index row) {
  Offset low = rows.starts[row];
  Offset high = rows.starts[row + 1];
  while (low < high) {
    const Offset middle = low + (high - low) / 2;
    const Index column = rows.columns[middle];
    if (column == row) return middle;
    if (column < row) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return none;
}

/// The bits of a double that is not negative. As integers they keep their order, with NaN above
/// infinity, so an integer maximum loses no NaN and is the same in any order.
using OrderedBits = unsigned long long;

CORBEL_DEVICE void raise_to(OrderedBits& largest, double size) {
  largest = max(largest, static_cast<OrderedBits>(__double_as_longlong(size)));
}

CORBEL_DEVICE OrderedBits largest_in_warp(OrderedBits bits) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto own_high = static_cast<unsigned>(bits >> 32);
  const unsigned high = __reduce_max_sync(~0U, own_high);
  const unsigned low = __reduce_max_sync(~0U, own_high == high ? static_cast<unsigned>(bits) : 0U);
  return OrderedBits{high} << 32 | low;
#else
  for (int step = 16; step > 0; step /= 2) bits = max(bits, __shfl_xor_sync(~0U, bits, step));
  return bits;
#endif
}

/// The shared memory that `publish_maxima` takes.
constexpr std::size_t maxima_bytes(int count, int threads) {
  return sizeof(OrderedBits) * count * (threads / 32);
}

/// Raises the first `wanted` doubles at `results` to the largest of the block's `maxima`.
template <int Count>
CORBEL_DEVICE void publish_maxima(const OrderedBits (&maxima)[Count], int wanted, void* results) {
  OrderedBits* of_warps = shared_memory<OrderedBits>();
#pragma unroll
  for (int m = 0; m < Count; ++m) {
    const OrderedBits largest = largest_in_warp(maxima[m]);
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32 * Count + m] = largest;
  }
  __syncthreads();
  if (static_cast<int>(threadIdx.x) >= wanted) return;
  OrderedBits largest = 0;
  for (unsigned warp = 0; warp < blockDim.x / 32; ++warp) {
    largest = max(largest, of_warps[warp * Count + threadIdx.x]);
  }
  if (largest != 0) atomicMax(static_cast<OrderedBits*>(results) + threadIdx.x, largest);
}

}  // namespace corbel::cuda

/// Calls `INSTANTIATE(T, F)` for each scalar T of a matrix and scalar F of its factors.
#define CORBEL_FOR_EACH_PRECISION(INSTANTIATE)           \
  INSTANTIATE(float, float)                              \
  INSTANTIATE(double, float)                             \
  INSTANTIATE(double, double)                            \
  INSTANTIATE(std::complex<float>, std::complex<float>)  \
  INSTANTIATE(std::complex<double>, std::complex<float>) \
  INSTANTIATE(std::complex<double>, std::complex<double>)
