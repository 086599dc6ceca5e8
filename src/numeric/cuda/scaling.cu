// All the arithmetic is on exponents, so nothing overflows, and maxima may be taken in any order.
#include "numeric/cuda/scaling.hpp"

#include <algorithm>

#include "numeric/cuda/scaling_steps.cuh"

namespace corbel::cuda {
namespace {

/// Added to the exponents of maxima, so that zero can stand for a row or column of zeros.
constexpr int bias = 1 << 28;
/// As many as a multiprocessor can hold, or a few more.
constexpr unsigned blocks_per_multiprocessor = 6;

CORBEL_DEVICE int exponent_at(const int* exponents, Offset i) {
  return exponents != nullptr ? exponents[i] : 0;
}

template <class V>
struct DiagonalArguments {
  CsrRows rows;
  const V* values;
  int* exponents;
};

/// A thread scales one row.
template <class V>
__global__ void scale_by_diagonal(const DiagonalArguments<V> a) {
  const Offset row = global_thread();
  if (row >= a.rows.n) return;
  const Offset k = find_diagonal(a.rows, static_cast<Index>(row));
  const double size = k != none ? size_of(real_part(a.values[k])) : 0;
  a.exponents[row] = size > 0 ? -half_step(std::ilogb(size)) : 0;
}

/// Starts as zeros.
struct Progress {
  unsigned tickets;
  unsigned finished;
  int largest_step[most_sweeps];
};

template <class V>
struct RuizArguments {
  CsrRows rows;
  const V* values;
  Exponents start;
  Exponents result;
  Exponents maxima;  ///< biased; zeros between sweeps
  Progress* progress;
};

/// Raises the maxima of the rows and columns to the scaled entries in one share of the rows.
template <class V>
CORBEL_DEVICE void find_maxima(const RuizArguments<V>& a, Exponents scaling, unsigned task) {
  for_each_share(a.rows, task, [&](const RowShare& share) {
    const int row_exponent = bias + exponent_at(scaling.rows, share.row);
    int largest = 0;
    for_each_entry(a.rows, a.values, share, [&](Offset /*k*/, Index column, V value) {
      const int scale = row_exponent + exponent_at(scaling.columns, column);
      const double size = size_of(value);
      const int exponent = size > 0 ? std::ilogb(size) + scale : 0;
      largest = max(largest, exponent);
      // Looking first spares a dense column most of its queue of atomics.
      if (!a.maxima.symmetric() && exponent > __ldcg(a.maxima.columns + column)) {
        atomicMax(a.maxima.columns + column, exponent);
      }
    });
    for (int step = share.lanes / 2; step > 0; step /= 2) {
      largest = max(largest, __shfl_xor_sync(~0U, largest, step));
    }
    if (share.is_first_lane()) atomicMax(a.maxima.rows + share.row, largest);
  });
}

/// Scales a slice of the rows and columns by their maxima. Returns the thread's largest step.
template <class V>
CORBEL_DEVICE int take_steps(const RuizArguments<V>& a, Exponents scaling, unsigned task) {
  int largest = 0;
  const auto take_step = [&](Offset i, const int* from, int* maxima, int* to) {
    const int step = maxima[i] != 0 ? half_step(maxima[i] - bias) : 0;
    to[i] = exponent_at(from, i) - step;
    maxima[i] = 0;
    // Not max(step, -step): CUDA 13.0 fuses the two maxima for sm_90 and loses the minus sign.
    largest = max(largest, std::abs(step));
  };
  const Offset stride = Offset{a.rows.blocks} * spmv_threads;
  for (Offset i = Offset{task} * spmv_threads + threadIdx.x; i < a.rows.n; i += stride) {
    take_step(i, scaling.rows, a.maxima.rows, a.result.rows);
    if (!a.result.symmetric()) take_step(i, scaling.columns, a.maxima.columns, a.result.columns);
  }
  return largest;
}

CORBEL_DEVICE bool is_settled(const Progress* progress, int sweeps) {
  if (sweeps == 0) return false;
  return is_settled_by(sweeps, __ldcg(progress->largest_step + sweeps - 1));
}

/// The whole iteration, so that the host need not ask how many sweeps it takes. A sweep has two
/// phases of `rows.blocks` tasks, which blocks take by ticket. A block that enters a phase waits
/// for all earlier tickets. There are no more blocks than tasks in a phase, so none can draw a
/// ticket beyond the phase at which all stop.
template <class V>
__global__ void __launch_bounds__(spmv_threads) ruiz(const RuizArguments<V> a) {
  unsigned* drawn = shared_memory<unsigned>();
  unsigned phase = 0;
  unsigned unreported = 0;
  int largest_step = 0;
  for (;; ++unreported) {
    if (threadIdx.x == 0) *drawn = atomicAdd(&a.progress->tickets, 1U);
    __syncthreads();
    const unsigned ticket = *drawn;
    const bool new_phase = ticket / a.rows.blocks != phase;
    if (new_phase && phase % 2 == 1) {
      const auto step = static_cast<int>(largest_in_warp(largest_step));
      if (threadIdx.x % 32 == 0 && step > 0) atomicMax(a.progress->largest_step + phase / 2, step);
      largest_step = 0;
    }
    __syncthreads();
    if (new_phase) {
      phase = ticket / a.rows.blocks;
      if (threadIdx.x == 0) {
        __threadfence();
        atomicAdd(&a.progress->finished, unreported);
        const volatile unsigned* finished = &a.progress->finished;
        while (*finished < phase * a.rows.blocks) __nanosleep(20);
        __threadfence();
      }
      unreported = 0;
      __syncthreads();
      if (phase % 2 == 0 && is_settled(a.progress, static_cast<int>(phase / 2))) return;
    }
    const Exponents scaling = phase < 2 ? a.start : a.result;
    if (phase % 2 == 0) {
      find_maxima(a, scaling, ticket % a.rows.blocks);
    } else {
      largest_step = max(largest_step, take_steps(a, scaling, ticket % a.rows.blocks));
    }
  }
}

template <class V, class F>
struct ScatterArguments {
  CsrRows rows;
  const V* values;
  Exponents scaling;
  Offsets slots;
  F* entries;
  FirstPlace* non_finite;
};

/// A block scales its share of the rows.
template <class V, class F>
__global__ void __launch_bounds__(spmv_threads) scatter(const ScatterArguments<V, F> a) {
  FirstPlace non_finite = no_place;
  for_each_share(a.rows, blockIdx.x, [&](const RowShare& share) {
    const int row_exponent = a.scaling.rows[share.row];
    for_each_entry(a.rows, a.values, share, [&](Offset k, Index column, V value) {
      if (k == none) return;
      const int exponent = row_exponent + a.scaling.columns[column];
      const Offset slot = a.slots[k];
      if (!has_finite_parts(value)) {
        non_finite = min(non_finite, static_cast<FirstPlace>(k));
        value = V(0);
      }
      if (slot != none) a.entries[slot] = F(times_power_of_two(value, exponent));
    });
  });
  if (non_finite != no_place) atomicMin(a.non_finite, non_finite);
}

}  // namespace

template <class T>
void scale_diagonal(Context& context, const CsrRows& rows, const T* values, Exponents result) {
  launch_elementwise(context, scale_by_diagonal<OnDevice<T>>, rows.n,
                     {rows, on_device(values), result.rows}, "scaling the diagonal");
}

template <class T>
void equilibrate(Context& context, Scratch& scratch, const CsrRows& rows, const T* values,
                 Exponents start, Exponents result) {
  const Offset gap = result.symmetric() ? 0 : rows.n;
  const auto [progress, maxima] = scratch.borrow<Progress, int>(1, gap + rows.n);
  const int* end = maxima + gap + rows.n;
  context.fill(progress, 0, (end - reinterpret_cast<int*>(progress)) * sizeof(int));
  if (result.symmetric()) start.columns = start.rows;
  const unsigned blocks =
      std::min(rows.blocks, blocks_per_multiprocessor * context.multiprocessors());
  check(launch(ruiz<OnDevice<T>>, {blocks, spmv_threads, sizeof(unsigned)}, context.stream(),
               {rows, on_device(values), start, result, {maxima, maxima + gap}, progress}),
        "equilibrating the matrix");
}

template <class T, class F>
void scatter_scaled(Context& context, const CsrRows& rows, const T* values, Exponents scaling,
                    Offsets slots, F* entries, FirstPlace* non_finite) {
  check(launch(scatter<OnDevice<T>, OnDevice<F>>, {rows.blocks, spmv_threads}, context.stream(),
               {rows, on_device(values), scaling, slots, on_device(entries), non_finite}),
        "scaling the matrix");
}

#define CORBEL_INSTANTIATE(T)                                                  \
  template void scale_diagonal(Context&, const CsrRows&, const T*, Exponents); \
  template void equilibrate(Context&, Scratch&, const CsrRows&, const T*, Exponents, Exponents);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

#define CORBEL_INSTANTIATE_PAIR(T, F)                                                      \
  template void scatter_scaled(Context&, const CsrRows&, const T*, Exponents, Offsets, F*, \
                               FirstPlace*);
CORBEL_FOR_EACH_PRECISION(CORBEL_INSTANTIATE_PAIR)

}  // namespace corbel::cuda
