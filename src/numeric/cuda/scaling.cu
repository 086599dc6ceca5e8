// All the arithmetic is on exponents, so nothing overflows, and minima may be taken in any order.
#include "numeric/cuda/scaling.hpp"

#include "numeric/cuda/elementwise.cuh"

namespace corbel::cuda {
namespace {

/// The exponent of a row or column in which no nonzero has been seen: above any real one.
constexpr int unseen_byte = 0x3f;
constexpr int unseen = unseen_byte * 0x01010101;

CORBEL_DEVICE int exponent_at(const int* exponents, Index i) {
  const int exponent = exponents != nullptr ? exponents[i] : 0;
  return exponent == unseen ? 0 : exponent;
}

/// What to take from the exponents of both its row and its column to bring a number in
/// [2^exponent, 2^(exponent + 1)) into [1/2, 2).
CORBEL_DEVICE int half_step(int exponent) { return (exponent + 1) >> 1; }

/// The larger of the real and imaginary parts' sizes, or 0 for NaN and Inf.
template <class V>
CORBEL_DEVICE double size_of(V x) {
  if (!has_finite_parts(x)) return 0;
  if constexpr (has_imaginary_part<V>) {
    return max(std::fabs(x.re), std::fabs(x.im));
  } else {
    return std::fabs(x);
  }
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

template <class V>
struct SweepArguments {
  CsrRows rows;
  const V* values;
  Exponents from;
  Exponents to;    ///< all `unseen`
  Exponents next;  ///< made `unseen`, for the following sweep, if there is one
};

/// One sweep: each entry proposes new exponents for its row and column, and the least ones win.
template <class V>
__global__ void __launch_bounds__(spmv_threads) sweep(const SweepArguments<V> a) {
  for_each_share(a.rows, blockIdx.x, [&](const RowShare& share) {
    const int row_exponent = exponent_at(a.from.rows, share.row);
    int least = unseen;
    for_each_entry(a.rows, a.values, share, [&](Offset /*k*/, Index column, V value) {
      const int column_exponent = exponent_at(a.from.columns, column);
      const double size = size_of(value);
      if (size == 0) return;
      const int step = half_step(std::ilogb(size) + row_exponent + column_exponent);
      least = min(least, row_exponent - step);
      // Looking first spares a dense column most of its queue of atomics.
      if (!a.to.symmetric() && column_exponent - step < __ldcg(a.to.columns + column)) {
        atomicMin(a.to.columns + column, column_exponent - step);
      }
    });
    for (int step = share.lanes / 2; step > 0; step /= 2) {
      least = min(least, __shfl_xor_sync(~0U, least, step));
    }
    if (share.is_first_lane()) atomicMin(a.to.rows + share.row, least);
    if (share.leads_row() && a.next.rows != nullptr) {
      a.next.rows[share.row] = unseen;
      a.next.columns[share.row] = unseen;
    }
  });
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

/// Also turns `unseen` into the 0 that it stands for, which other threads read either way.
template <class V, class F>
__global__ void __launch_bounds__(spmv_threads) scatter(const ScatterArguments<V, F> a) {
  FirstPlace non_finite = no_place;
  for_each_share(a.rows, blockIdx.x, [&](const RowShare& share) {
    const int row_exponent = exponent_at(a.scaling.rows, share.row);
    for_each_entry(a.rows, a.values, share, [&](Offset k, Index column, V value) {
      if (k == none) return;
      const int exponent = row_exponent + exponent_at(a.scaling.columns, column);
      const Offset slot = a.slots[k];
      if (!has_finite_parts(value)) {
        non_finite = min(non_finite, static_cast<FirstPlace>(k));
        value = V(0);
      }
      if (slot != none) a.entries[slot] = F(times_power_of_two(value, exponent));
    });
    if (!share.leads_row()) return;
    if (a.scaling.rows[share.row] == unseen) a.scaling.rows[share.row] = 0;
    if (a.scaling.columns[share.row] == unseen) a.scaling.columns[share.row] = 0;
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
void equilibrate(Context& context, const CsrRows& rows, const T* values, Exponents start,
                 int* workspace, Exponents result) {
  static_assert(equilibration_sweeps > 1, "the first sweep writes to the workspace");
  const Offset gap = result.symmetric() ? 0 : rows.n;
  const auto after_sweep = [&](int k) -> Exponents {
    if (k >= equilibration_sweeps - 1) return k < equilibration_sweeps ? result : Exponents{};
    int* first = workspace + k * (rows.n + gap);
    return {first, first + gap};
  };
  if (result.symmetric()) start.columns = start.rows;
  context.fill(workspace, unseen_byte, (rows.n + gap) * sizeof(int));
  for (int k = 0; k < equilibration_sweeps; ++k) {
    const Exponents from = k == 0 ? start : after_sweep(k - 1);
    check(launch(sweep<OnDevice<T>>, {rows.blocks, spmv_threads}, context.stream(),
                 {rows, on_device(values), from, after_sweep(k), after_sweep(k + 1)}),
          "equilibrating the matrix");
  }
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
  template void equilibrate(Context&, const CsrRows&, const T*, Exponents, int*, Exponents);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

#define CORBEL_INSTANTIATE_PAIR(T, F)                                                      \
  template void scatter_scaled(Context&, const CsrRows&, const T*, Exponents, Offsets, F*, \
                               FirstPlace*);
CORBEL_FOR_EACH_PRECISION(CORBEL_INSTANTIATE_PAIR)

}  // namespace corbel::cuda
