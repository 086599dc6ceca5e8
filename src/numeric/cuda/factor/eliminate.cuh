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
/// around the end of the block, so lane c holds the diagonal of column c.
template <class T, int Rows, bool Lu>
class Strip {
  static constexpr int rows_a_lane = Rows / warp_size;

 public:
  CORBEL_DEVICE Strip(const PivotBlock<T, Rows>& block, int first) : block_(block), first_(first) {
#pragma unroll
    for (int h = 0; h < rows_a_lane; ++h) {
#pragma unroll
      for (int c = 0; c < strip_width; ++c) {
        columns_[h][c] = holds(h) && c < width_ ? block.f(row(h), first + c) : T(0);
      }
    }
  }

  /// Eliminates the pivots that `choose_pivot` would leave in place, and returns how many.
  /// `chosen` is the order of the first if that has been chosen already, and otherwise 0.
  CORBEL_DEVICE int eliminate(int chosen) {
    int done = 0;
#pragma unroll
    for (int c = 0; c < strip_width; ++c) {
      if (c != done || c >= width_) continue;
      if (take_single(c, c == 0 ? chosen : 0)) {
        done = c + 1;
      } else if (!Lu && c + 1 < strip_width && c + 1 < width_ &&
                 take_pair(c, c == 0 ? chosen : 0)) {
        done = c + 2;
      }
    }
#pragma unroll
    for (int h = 0; h < rows_a_lane; ++h) {
#pragma unroll
      for (int c = 0; c < strip_width; ++c) {
        if (holds(h) && c < done) block_.f(row(h), first_ + c) = columns_[h][c];
      }
    }
    return done;
  }

 private:
  static CORBEL_DEVICE int offset(int h) { return lane_index() + h * warp_size; }
  [[nodiscard]] CORBEL_DEVICE int row(int h) const { return (first_ + offset(h)) & (Rows - 1); }
  [[nodiscard]] CORBEL_DEVICE bool holds(int h) const {
    return (Lu ? row(h) : first_ + offset(h)) < block_.f.rows;
  }
  [[nodiscard]] CORBEL_DEVICE T diagonal(int c) const {
    const T entry = from_lane(columns_[0][c], c);
    return !Lu && block_.rule.conjugates() ? T(real_part(entry)) : entry;
  }

  /// Whether no pivot row has a larger entry than `key` under the pivot of order `Order` at c.
  template <int Order>
  [[nodiscard]] CORBEL_DEVICE bool is_within(int c, unsigned key) const {
    bool exceeds = false;
#pragma unroll
    for (int h = 0; h < rows_a_lane; ++h) {
      const bool competes = (h > 0 || offset(h) >= c + Order) && first_ + offset(h) < block_.pivots;
#pragma unroll
      for (int e = 0; e < Order; ++e) exceeds |= competes & (size_key(columns_[h][c + e]) > key);
    }
    return __any_sync(all_lanes, exceeds) == 0;
  }

  /// Only the first pivot of a strip can be replaced, which keeps that off the others' path.
  CORBEL_DEVICE bool take_single(int c, int chosen) {
    const T d = diagonal(c);
    const T inverse = quick_reciprocal(c == 0 ? block_.usable(d) : d);
    const bool passes = is_within<1>(c, max(size_key(d) + key_of_doubling<T>, harmless_key_)) &
                        (c == 0 || !block_.is_unusable(d));
    return take<1>(c, (chosen == 1) | ((chosen == 0) & passes),
                   [&](T(&x)[1]) { x[0] = x[0] * -inverse; });
  }

  CORBEL_DEVICE bool take_pair(int c, int chosen) {
    const PivotPair<T> pair{diagonal(c), from_lane(columns_[0][c], c + 1), diagonal(c + 1),
                            block_.rule.conjugates()};
    const T inverse = quick_reciprocal(pair.determinant());
    const unsigned key = size_key(pair.b);
    const unsigned diagonal_key = max(size_key(pair.a), size_key(pair.c)) + key_of_doubling<T>;
    const bool passes = is_within<2>(c, key) & (max(diagonal_key, harmless_key_) < key);
    const bool taken =
        take<2>(c, (chosen == 2) | passes, [&](T(&x)[2]) { pair.divide(x[0], x[1], -inverse); });
    if (taken && lane_index() < 2) {
      const int k = first_ + c;
      block_.notes->partner[k + lane_index()] = static_cast<std::uint8_t>(k + 1 - lane_index());
      block_.notes->has_pairs = true;
    }
    return taken;
  }

  /// Stores the multipliers of the pivot at c and, if it is `accepted`, applies it to the later
  /// columns. The verdict is looked at last, so that the vote delays nothing.
  template <int Order, class Divide>
  CORBEL_DEVICE bool take(int c, bool accepted, Divide divide) {
    T pivot_rows[Order][strip_width]{};
    T multipliers[rows_a_lane][Order];
#pragma unroll
    for (int e = 0; e < Order; ++e) {
      const T mirrored = conjugate_if(block_.rule.conjugates(), columns_[0][c + e]);
#pragma unroll
      for (int j = 0; j < strip_width; ++j) {
        if (j < c + Order) continue;
        pivot_rows[e][j] = Lu ? from_lane(columns_[0][j], c) : from_lane(mirrored, j);
      }
    }
#pragma unroll
    for (int h = 0; h < rows_a_lane; ++h) {
      // A pivot leaves its own rows alone. Nothing reads that of a symmetric 1 x 1 pivot.
      const bool is_own = (Lu || Order == 2) && h == 0 && offset(h) >= c && offset(h) < c + Order;
#pragma unroll
      for (int e = 0; e < Order; ++e) multipliers[h][e] = is_own ? T(0) : columns_[h][c + e];
      divide(multipliers[h]);
#pragma unroll
      for (int e = 0; e < Order; ++e) {
        block_.notes->strip.multiplier(row(h), c + e) = multipliers[h][e];
      }
    }
    if (!accepted) return false;
#pragma unroll
    for (int j = 0; j < strip_width; ++j) {
      if (j < c + Order) continue;
#pragma unroll
      for (int i = 0; i < rows_a_lane * Order; ++i) {
        T& entry = columns_[i / Order][j];
        entry = multiply_add(multipliers[i / Order][i % Order], pivot_rows[i % Order][j], entry);
      }
    }
    return true;
  }

  const PivotBlock<T, Rows>& block_;
  int first_;
  int width_ = min(strip_width, block_.pivots - first_);
  /// Entries up to this size call for no exchange.
  unsigned harmless_key_ =
      block_.rule.method == Method::cholesky ? ~0U : size_key(block_.rule.negligible);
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
CORBEL_DEVICE void apply_strip(const PivotBlock<T, Rows>& block, int first, int end, int warp) {
  constexpr int patches = Rows / 16;
  const Tile<T>& f = block.f;
  StripFactors<T, Rows>& strip = block.notes->strip;
  const bool lu = block.rule.is_lu();
  const int g = lane_index() / 4;
  const int t = lane_index() % 4;
  for (int patch = warp; patch < patches * patches; patch += warp_count()) {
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
  // Taken from a lane, this is known to be the same in all, which spares the checks for divergence.
  const int warp = from_lane(warp_index(), 0);
  // Blocks that share an SM should not all load the same one of its schedulers.
  const bool leads = warp == (static_cast<int>(blockIdx.x) & (warp_count() - 1));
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
      apply_strip(block, first, end, warp);
      __syncthreads();
    }
    chosen = 0;
    if (end < min(first + strip_width, block.pivots)) {
      chosen = block.rule.method == Method::cholesky ? 1 : choose_pivot(block, end);
      __syncthreads();
    }
    first = end;
  }
}

}  // namespace corbel::cuda
