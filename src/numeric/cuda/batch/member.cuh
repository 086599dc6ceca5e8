// How a thread block walks its member's rows, and agrees on sums and maxima.
#pragma once

#include "kernels/warp.cuh"
#include "numeric/cuda/batch/arguments.hpp"
#include "numeric/cuda/elementwise.cuh"

namespace corbel::cuda::batch {

/// The most numbers that a block combines at once.
inline constexpr int most_combined = 5;

/// Enqueues `per_member` blocks for each member.
template <class Arguments>
void launch_members(Context& context, void (*kernel)(Arguments), const Arguments& arguments,
                    int per_member, const char* action) {
  const Batch& batch = arguments.batch;
  const Grid grid{static_cast<unsigned>(batch.member_count) * per_member,
                  static_cast<unsigned>(batch.threads), maxima_bytes(most_combined, batch.threads)};
  check(launch(kernel, grid, context.stream(), arguments), action);
}

/// Gives every thread the block's `values`, combined in a fixed order. It is a barrier.
template <class T, int Count, class Combine>
CORBEL_DEVICE void combine_in_block(T (&values)[Count], Combine&& combine) {
  static_assert(Count <= most_combined && sizeof(T) <= sizeof(OrderedBits));
  T* of_warps = shared_memory<T>();
  __syncthreads();
#pragma unroll
  for (int m = 0; m < Count; ++m) {
    for (int distance = 1; distance < warp_size; distance *= 2) {
      values[m] = combine(values[m], from_lane(values[m], lane_index() ^ distance));
    }
    if (lane_index() == 0) of_warps[warp_index() * Count + m] = values[m];
  }
  __syncthreads();
#pragma unroll
  for (int m = 0; m < Count; ++m) {
    values[m] = of_warps[m];
    for (int warp = 1; warp < warp_count(); ++warp) {
      values[m] = combine(values[m], of_warps[warp * Count + m]);
    }
  }
}

template <class T, int Count>
CORBEL_DEVICE void maxima_in_block(T (&values)[Count]) {
  combine_in_block(values, [](T a, T b) { return a < b ? b : a; });
}

template <class T, int Count>
CORBEL_DEVICE void sums_in_block(T (&values)[Count]) {
  combine_in_block(values, [](T a, T b) { return a + b; });
}

/// Infinite for a NaN.
CORBEL_DEVICE double size_from(OrderedBits bits) {
  const double size = __longlong_as_double(static_cast<long long>(bits));
  return size <= DBL_MAX ? size : HUGE_VAL;
}

/// The largest key belongs to the first place, and zero to none.
CORBEL_DEVICE unsigned key_of_place(Index place) { return ~static_cast<unsigned>(place); }
CORBEL_DEVICE Index place_of_key(OrderedBits key) { return static_cast<Index>(~key); }

/// One thread's share of a row: entries `first`, `first + lanes`, ... below `end`.
struct Share {
  Index row;
  Index first;
  Index end;
  int lanes;

  [[nodiscard]] CORBEL_DEVICE bool leads() const { return lanes == 1 || lane_index() == 0; }
};

/// Calls `visit(share)` on shares that cover each row once. A whole warp visits a long row.
template <class Visit>
CORBEL_DEVICE void for_each_row(const Rows& rows, Index n, Visit&& visit) {
  for (Index i = thread_index(); i < n; i += thread_count()) {
    const Share share{i, rows.starts[i], rows.starts[i + 1], 1};
    if (share.end - share.first <= short_row_entries) visit(share);
  }
  for (Index k = warp_index(); k < rows.long_row_count; k += warp_count()) {
    const Index i = rows.long_rows[k];
    visit(Share{i, rows.starts[i] + lane_index(), rows.starts[i + 1], warp_size});
  }
}

/// Calls `visit(place in pattern order, column)` on a share's entries.
template <class Visit>
CORBEL_DEVICE void for_each_place(const Rows& rows, const Share& share, Visit&& visit) {
  for (Index k = share.first; k < share.end; k += share.lanes) {
    visit(rows.places != nullptr ? rows.places[k] : k, rows.columns[k]);
  }
}

/// The exponents of a member's rows (side 0) or columns. Symmetric methods have one set.
CORBEL_DEVICE Offset first_exponent(const Batch& batch, const Member& member, int side) {
  const bool has_two = batch.layouts[member.layout].method == Method::lu;
  return member.first_row + (has_two ? side * batch.rows : 0);
}

/// An array of the factors' scalars, read and written as the double-precision W.
template <class W>
class FactorScalars {
  using Narrow = std::conditional_t<has_imaginary_part<W>, Complex<float>, float>;

 public:
  /// Element k is at `first + k * step`.
  CORBEL_DEVICE FactorScalars(const Batch& batch, const void* data, Offset first, int step = 1)
      : data_(const_cast<void*>(data)),
        first_(first),
        step_(step),
        is_narrow_(batch.rules.factor_scalar.is_single()) {}

  [[nodiscard]] CORBEL_DEVICE W get(Offset k) const {
    return is_narrow_ ? W(at<Narrow>(k)) : at<W>(k);
  }
  CORBEL_DEVICE void set(Offset k, W value) const {
    if (is_narrow_) {
      at<Narrow>(k) = Narrow(value);
    } else {
      at<W>(k) = value;
    }
  }

 private:
  template <class F>
  [[nodiscard]] CORBEL_DEVICE F& at(Offset k) const {
    return static_cast<F*>(data_)[first_ + k * step_];
  }

  void* data_;
  Offset first_;
  int step_;
  bool is_narrow_;
};

CORBEL_DEVICE void note_async(const Batch& batch, const Member& member, AsyncOutcome outcome) {
  if (batch.async == nullptr || outcome == AsyncOutcome::ok) return;
  atomicMax(&batch.async->worst,
            static_cast<OrderedBits>(outcome) << 32 | key_of_place(member.seat.member));
}

CORBEL_DEVICE AsyncOutcome outcome_of(Verdict verdict) {
  if (verdict == Verdict::non_finite) return AsyncOutcome::invalid_input;
  return verdict == Verdict::sound ? AsyncOutcome::ok : AsyncOutcome::escalation_needed;
}

}  // namespace corbel::cuda::batch
