// Gaussian elimination of a pivot block, with pivoting among its pivots alone.
//
// Besides the usual step on the columns to its right, a pivot also sweeps the pivot rows of the
// columns to its left. That turns L, in place, into -L⁻¹ D, while the rows below the pivots become
// L D and the trailing block becomes the Schur complement. LU does the same to U.
//
// Pivots go in strips of up to 8 columns. One warp eliminates a strip in its registers, for as long
// as no exchange is needed. Then all threads work out its pivot rows and apply it as one product.
#pragma once

#include "kernels/mma.cuh"
#include "numeric/cuda/factor/pivot_block.cuh"

namespace corbel::cuda {

/// 1 / x to an ulp, in half the dependent steps of a division. For normal, finite x.
template <class T>
CORBEL_DEVICE T quick_reciprocal(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (has_imaginary_part<T>) {
    return conjugate_if(true, x) * quick_reciprocal(x.re * x.re + x.im * x.im);
  } else if constexpr (std::is_same_v<T, double>) {
    double guess = 0;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
    const double error = fma(-x, guess, 1.0);
    return fma(guess, fma(error, error, error), guess);
  } else
#endif
    return reciprocal(x);
}

/// The columns of a strip in a warp's registers. The lanes take the rows from the strip's first on,
/// around the end of the block. Each step shifts the columns left, so the next is always column 0.
template <class T, int Rows, bool Lu>
class Strip {
  static constexpr int rows_a_lane = Rows / warp_size;

 public:
  CORBEL_DEVICE Strip(const PivotBlock<T, Rows>& block, int first)
      : block_(block), first_(first), width_(min(strip_width, block.pivots - first)) {
#pragma unroll
    for (int h = 0; h < rows_a_lane; ++h) {
#pragma unroll
      for (int j = 0; j < strip_width; ++j) {
        columns_[h][j] = holds(h) && j < width_ ? block.f(row(h), first + j) : T(0);
      }
    }
  }

  /// Eliminates the pivots that `choose_pivot` would leave in place, and returns how many.
  /// `chosen` is the order of the first if that has been chosen already, and otherwise 0.
  CORBEL_DEVICE int eliminate(int chosen) {
    const bool hermitian = !Lu && block_.rule.conjugates();
    const auto diagonal = [&](T entry) { return hermitian ? T(real_part(entry)) : entry; };
    const unsigned negligible =
        block_.rule.method == Method::cholesky ? ~0U : size_key(block_.rule.negligible);
#pragma unroll 1
    for (; done_ < width_; chosen = 0) {
      const T d = diagonal(from_lane(columns_[0][0], done_));
      T inverse = quick_reciprocal(d);
      const bool dominates = is_within<1>(max(size_key(d) + key_of_doubling<T>, negligible));
      if (chosen == 0 ? dominates : chosen == 1) {
        if (block_.is_unusable(d)) inverse = reciprocal(block_.usable(d));
        apply<1>([&](T(&x)[1]) { x[0] = x[0] * inverse; });
        continue;
      }
      if (Lu || done_ + 1 == width_) break;
      const PivotPair<T> pair{d, from_lane(columns_[0][0], done_ + 1),
                              diagonal(from_lane(columns_[0][1], done_ + 1)), hermitian};
      const bool is_rook_pair = is_within<2>(size_key(pair.b)) &&
                                size_key(pair.c) + key_of_doubling<T> < size_key(pair.b);
      if (chosen == 0 && !is_rook_pair) break;
      if (const int k = first_ + done_; lane_index() < 2) {
        block_.notes->partner[k + lane_index()] = static_cast<std::uint8_t>(k + 1 - lane_index());
        block_.notes->has_pairs = true;
      }
      inverse = quick_reciprocal(pair.determinant());
      apply<2>([&](T(&x)[2]) { pair.divide(x[0], x[1], inverse); });
    }
    return done_;
  }

 private:
  static CORBEL_DEVICE int offset(int h) { return lane_index() + h * warp_size; }
  [[nodiscard]] CORBEL_DEVICE int row(int h) const { return (first_ + offset(h)) & (Rows - 1); }
  [[nodiscard]] CORBEL_DEVICE bool holds(int h) const {
    return (Lu ? row(h) : first_ + offset(h)) < block_.f.rows;
  }

  /// Whether no pivot row below the next pivot, of order `Order`, has a larger entry under it.
  template <int Order>
  [[nodiscard]] CORBEL_DEVICE bool is_within(unsigned key) const {
    bool exceeds = false;
#pragma unroll
    for (int h = 0; h < rows_a_lane; ++h) {
      const bool competes = offset(h) >= done_ + Order && first_ + offset(h) < block_.pivots;
#pragma unroll
      for (int c = 0; c < Order; ++c) exceeds |= competes & (size_key(columns_[h][c]) > key);
    }
    return __any_sync(all_lanes, exceeds) == 0;
  }

  /// Stores the next pivot's columns and their multipliers, and applies it to the later columns.
  template <int Order, class Divide>
  CORBEL_DEVICE void apply(Divide divide) {
    T leading[Order];
    T multipliers[rows_a_lane][Order];
#pragma unroll
    for (int h = 0; h < rows_a_lane; ++h) {
      const bool in_pivot = h == 0 && offset(h) >= done_ && offset(h) < done_ + Order;
#pragma unroll
      for (int c = 0; c < Order; ++c) {
        if (h == 0) leading[c] = columns_[h][c];
        if (holds(h)) block_.f(row(h), first_ + done_ + c) = columns_[h][c];
        multipliers[h][c] = in_pivot ? T(0) : -columns_[h][c];
      }
      divide(multipliers[h]);
#pragma unroll
      for (int c = 0; c < Order; ++c) {
        block_.notes->strip.multiplier(row(h), done_ + c) = multipliers[h][c];
      }
    }
#pragma unroll
    for (int j = Order; j < strip_width; ++j) {
      T entries[Order];
#pragma unroll
      for (int c = 0; c < Order; ++c) {
        entries[c] = Lu ? from_lane(columns_[0][j], done_)
                        : conjugate_if(block_.rule.conjugates(), from_lane(leading[c], done_ + j));
      }
#pragma unroll
      for (int h = 0; h < rows_a_lane; ++h) {
        T sum = columns_[h][j];
#pragma unroll
        for (int c = 0; c < Order; ++c) sum = multiply_add(multipliers[h][c], entries[c], sum);
        columns_[h][j - Order] = sum;
      }
    }
    done_ += Order;
  }

  const PivotBlock<T, Rows>& block_;
  int first_;
  int width_;
  int done_ = 0;
  T columns_[rows_a_lane][strip_width];
};

/// Finds the rows of the pivots [first, end) as each was at its turn, a thread a column. They are
/// final in the columns that `apply_strip` leaves alone.
template <class T, int Rows>
CORBEL_DEVICE void find_pivot_rows(const PivotBlock<T, Rows>& block, int first, int end) {
  const int j = thread_index();
  if (j >= block.f.rows) return;
  StripFactors<T, Rows>& strip = block.notes->strip;
  const bool mirrored = !block.rule.is_lu() && j >= end;
  const int top = j < end ? max(j, static_cast<int>(block.notes->partner[j])) + 1 : 0;
  T* const entries = mirrored ? &block.f(j, first) : &block.f(first, j);
  const int step = mirrored ? block.f.stride : 1;
  const auto takes_part = [&](int s) { return s >= top - first && s < end - first; };
  T column[strip_width];
#pragma unroll
  for (int s = 0; s < strip_width; ++s) {
    column[s] = takes_part(s) ? entries[s * step] : T(0);
    column[s] = conjugate_if(mirrored && block.rule.conjugates(), column[s]);
  }
  if (!mirrored) {
#pragma unroll
    for (int s = 1; s < strip_width; ++s) {
#pragma unroll
      for (int c = 0; c < s; ++c) {
        column[s] = multiply_add(strip.multiplier(first + s, c), column[c], column[s]);
      }
    }
  }
  const bool is_final = !mirrored && (j < end || j >= block.pivots);
#pragma unroll
  for (int s = 0; s < strip_width; ++s) {
    strip.pivot_row(s, j) = takes_part(s) ? column[s] : T(0);
    if (is_final && takes_part(s)) entries[s] = column[s];
  }
}

/// Adds the product of the strip of pivots [first, end) to the rest of the block. A warp takes 16 x
/// 16 entries at a time, laid out as two tensor-core fragments.
template <class T, int Rows>
CORBEL_DEVICE void apply_strip(const PivotBlock<T, Rows>& block, int first, int end) {
  constexpr int patches = Rows / 16;
  const Tile<T>& f = block.f;
  StripFactors<T, Rows>& strip = block.notes->strip;
  const bool lu = block.rule.is_lu();
  const int g = lane_index() / 4;
  const int t = lane_index() % 4;
  for (int patch = warp_index(); patch < patches * patches; patch += warp_count()) {
    const int top = patch / patches * 16;
    const int left = patch % patches * 16;
    if (max(top, left) >= f.rows || max(top, left) + 16 <= end || (!lu && left > top)) continue;
    // Bit j is set if column `left + 2 t + j` of the lane's row changes.
    unsigned changes[2];
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      const int i = top + g + 8 * r;
      const int from = i >= end && i < block.pivots ? 0 : end;
      const int to = i >= f.rows ? 0
                     : !lu       ? (i < end ? 0 : i + 1)
                     : i < end   ? block.pivots
                                 : f.rows;
      const auto before = [&](int column) { return (1U << min(max(column - left, 0), 16)) - 1; };
      changes[r] = (before(to) & ~before(from)) >> 2 * t;
    }
    T* const corner = f.data + (left + 2 * t) * f.stride + top + g;
    T sums[2][4];
    const auto for_each = [&](auto visit) {
#pragma unroll
      for (int e = 0; e < 8; ++e) visit(e % 4 / 2, e / 4 * 8 + e % 2, sums[e / 4][e % 4]);
    };
    for_each([&](int r, int j, T& sum) {
      sum = (changes[r] >> j & 1U) != 0 ? corner[j * f.stride + 8 * r] : T(0);
    });
    if constexpr (has_tensor_cores<T>) {
      T a[4];
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        const int s = t + e / 2 * 4;
        a[e] = s < end - first ? strip.multiplier(top + g + e % 2 * 8, s) : T(0);
      }
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int j = left + 8 * half + g;
        const T b[2] = {strip.pivot_row(t, j), strip.pivot_row(t + 4, j)};
        mma(a, b, sums[half]);
      }
    } else {
      for (int s = 0; s < end - first; ++s) {
        for_each([&](int r, int j, T& sum) {
          sum = multiply_add(strip.multiplier(top + g + 8 * r, s),
                             strip.pivot_row(s, left + 2 * t + j), sum);
        });
      }
    }
    for_each([&](int r, int j, const T& sum) {
      if ((changes[r] >> j & 1U) != 0) corner[j * f.stride + 8 * r] = sum;
    });
  }
}

/// Needs a power of two of warps, and `Rows` threads or more. Begins and ends with a barrier.
template <class T, int Rows>
CORBEL_DEVICE void eliminate(const PivotBlock<T, Rows>& block) {
  PivotNotes<T, Rows>& notes = *block.notes;
  if (const int j = thread_index(); j < Rows) {
    notes.order[j] = notes.partner[j] = static_cast<std::uint8_t>(j);
    notes.flips[j] = notes.has_pairs = false;
  }
  __syncthreads();
  // Blocks that share an SM should not all load the same one of its schedulers.
  const bool leads = warp_index() == (static_cast<int>(blockIdx.x) & (warp_count() - 1));
  int chosen = 0;
  for (int first = 0; first < block.pivots;) {
    if (leads) {
      notes.strip_pivots = block.rule.is_lu()
                               ? Strip<T, Rows, true>(block, first).eliminate(chosen)
                               : Strip<T, Rows, false>(block, first).eliminate(chosen);
    }
    __syncthreads();
    const int end = first + notes.strip_pivots;
    if (end > first) {
      find_pivot_rows(block, first, end);
      __syncthreads();
      apply_strip(block, first, end);
      __syncthreads();
    }
    chosen = 0;
    if (end < min(first + strip_width, block.pivots)) {
      chosen = choose_pivot(block, end);
      __syncthreads();
    }
    first = end;
  }
}

}  // namespace corbel::cuda
