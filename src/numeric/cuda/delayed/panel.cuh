// Threshold pivoting by one thread block, a panel at a time.
//
// The trailing matrix is brought up to date only between panels. Within one, a candidate's column
// is computed when it is tried, so every candidate can be tried against all of its rows, and a
// failure costs nothing but that column.
#pragma once

#include "kernels/tile_product.cuh"
#include "numeric/cuda/delayed/arguments.cuh"
#include "numeric/cuda/factor/pivots.cuh"

namespace corbel::cuda::delayed {

/// A pivot within this factor of the best among the candidates is taken without looking further.
/// It is stricter than the threshold, since the panel's diagonal block will be inverted.
inline constexpr float good_enough = 0.25F;

/// Rows that a thread has in flight. One block's speed on a tall front is a matter of round trips.
inline constexpr int row_batch = 4;

/// Calls `use(i, load(i))` for the block's rows i in [begin, end), loading a batch before using it.
template <class Load, class Use>
CORBEL_DEVICE void for_each_row(Index begin, Index end, Load load, Use use) {
  for (Index first = begin + thread_index(); first < end; first += row_batch * tile_threads) {
    decltype(load(0)) values[row_batch];
#pragma unroll
    for (int b = 0; b < row_batch; ++b) values[b] = load(min(first + b * tile_threads, end - 1));
#pragma unroll
    for (int b = 0; b < row_batch; ++b) {
      if (first + b * tile_threads < end) use(first + b * tile_threads, values[b]);
    }
  }
}

template <class T>
struct TwoEntries {
  T first;
  T second;
};

/// A size, and the row that has it.
template <class R>
struct Largest {
  R size = 0;
  Index row = none;

  CORBEL_DEVICE void offer(Largest other) {
    if (other.size > size || (other.size == size && other.row < row)) *this = other;
  }
};

/// A column in hand, apart from the rows that were left out.
template <class R>
struct ColumnSizes {
  Largest<R> among_candidates;
  Largest<R> overall;
};

template <class T>
struct PanelNotes {
  /// The inverse of the panel's block diagonal, for each side.
  T own[2][panel_width];
  T other[panel_width];
  int partner[panel_width];
  T pivots[panel_width];
  bool negative[panel_width];
  bool null[panel_width];
  T coefficients[panel_width];
  ColumnSizes<Real<T>> by_warp[tile_threads / warp_size];
};

template <class T>
class PanelFactorizer {
  using R = Real<T>;

 public:
  CORBEL_DEVICE PanelFactorizer(const Front<T>& front, const PivotRule<T>& rule, bool is_root,
                                PanelNotes<T>& notes, Tally* tally)
      : f_(front), rule_(rule), notes_(notes), tally_(tally), is_root_(is_root) {}

  [[nodiscard]] CORBEL_DEVICE Index eliminated() const { return next_; }
  /// Whether no candidate is left, or all have failed since the last pivot.
  [[nodiscard]] CORBEL_DEVICE bool is_done() const {
    return next_ == f_.candidates || (!is_root_ && failures_ >= f_.candidates - next_);
  }

  /// Takes pivots until the panel is full or the front is done, and returns how many. Candidates
  /// are tried in a circle, so that one that failed waits for the others' turns.
  CORBEL_DEVICE int fill_panel() {
    width_ = 0;
    while (width_ + 1 < panel_width && !is_done()) {
      if (cursor_ < next_ || cursor_ >= f_.candidates) cursor_ = next_;
      // A root cannot delay: once a whole round has failed, it takes what it finds.
      forced_ = forced_ || failures_ >= f_.candidates - next_;
      const Index before = next_;
      rule_.is_lu() ? try_lu(cursor_) : try_symmetric(cursor_);
      failures_ = next_ == before ? failures_ + 1 : 0;
      ++cursor_;
    }
    __syncthreads();
    return width_;
  }

 private:
  CORBEL_DEVICE T* in_hand(int which) const {
    return f_.columns_in_hand + Offset{which} * f_.stride;
  }
  CORBEL_DEVICE T& at(T* panel, Index i, int k) const { return panel[Offset{k} * f_.stride + i]; }

  /// Brings column j, or row j, up to date in `column`.
  CORBEL_DEVICE void compute(Index j, bool as_row, T* column) const {
    __syncthreads();
    if (thread_index() < width_) {
      notes_.coefficients[thread_index()] = -at(as_row ? f_.left : f_.right, j, thread_index());
    }
    __syncthreads();
    const T* panel = as_row ? f_.right : f_.left;
    const Index end = f_.rows;
    for (Index first = next_ + thread_index(); first < end; first += row_batch * tile_threads) {
      Index rows[row_batch];
      T entries[row_batch];
      T sums[row_batch] = {};
#pragma unroll
      for (int b = 0; b < row_batch; ++b) {
        const Index i = rows[b] = min(first + b * tile_threads, end - 1);
        const bool mirrored = rule_.is_lu() ? as_row : i < j;
        entries[b] = conjugate_if(mirrored && rule_.conjugates(), mirrored ? f_(j, i) : f_(i, j));
      }
#pragma unroll 4
      for (int k = 0; k < width_; ++k) {
        const T* source = panel + Offset{k} * f_.stride;
#pragma unroll
        for (int b = 0; b < row_batch; ++b)
          sums[b] = multiply_add(source[rows[b]], notes_.coefficients[k], sums[b]);
      }
#pragma unroll
      for (int b = 0; b < row_batch; ++b) {
        const Index i = first + b * tile_threads;
        const T sum = entries[b] + sums[b];
        if (i < end) column[i] = rule_.conjugates() && i == j ? T(real_part(sum)) : sum;
      }
    }
    __syncthreads();
  }

  /// Leaves out rows a and b. A root's update rows are a border, which has no say in its pivots.
  [[nodiscard]] CORBEL_DEVICE ColumnSizes<R> measure(const T* column, Index a, Index b) const {
    ColumnSizes<R> sizes;
    const Index candidates = f_.candidates;
    for_each_row(
        next_, is_root_ ? candidates : f_.rows, [&](Index i) { return magnitude(column[i]); },
        [&](Index i, R size) {
          if (i == a || i == b) return;
          sizes.overall.offer({size, i});
          if (i < candidates) sizes.among_candidates.offer({size, i});
        });
    const auto across_warp = [](Largest<R>& largest) {
      for (int distance = 1; distance < warp_size; distance *= 2) {
        const int source = lane_index() ^ distance;
        largest.offer({from_lane(largest.size, source), from_lane(largest.row, source)});
      }
    };
    across_warp(sizes.overall);
    across_warp(sizes.among_candidates);
    __syncthreads();
    if (lane_index() == 0) notes_.by_warp[warp_index()] = sizes;
    __syncthreads();
    for (const ColumnSizes<R>& part : notes_.by_warp) {
      sizes.overall.offer(part.overall);
      sizes.among_candidates.offer(part.among_candidates);
    }
    return sizes;
  }

  [[nodiscard]] CORBEL_DEVICE bool is_stable(T pivot, const ColumnSizes<R>& rest) const {
    return magnitude(pivot) > rule_.negligible &&
           magnitude(pivot) >= rule_.threshold * rest.overall.size;
  }
  [[nodiscard]] CORBEL_DEVICE bool is_good(T pivot, const ColumnSizes<R>& rest) const {
    return is_stable(pivot, rest) && magnitude(pivot) >= good_enough * rest.among_candidates.size;
  }
  /// Duff and Reid's test, on a pair that is safely far from singular.
  [[nodiscard]] CORBEL_DEVICE bool is_stable(const PivotPair<T>& e, R rest_of_a,
                                             R rest_of_c) const {
    const R a = magnitude(e.a);
    const R b = magnitude(e.b);
    const R c = magnitude(e.c);
    const R determinant = magnitude(e.determinant());
    const R multipliers = max(c * rest_of_a + b * rest_of_c, b * rest_of_a + a * rest_of_c);
    return 4 * determinant >= max(a * c, b * b) &&
           determinant > rule_.negligible * max(b, max(a, c)) &&
           determinant >= rule_.threshold * multipliers;
  }

  CORBEL_DEVICE void try_symmetric(Index j) {
    T* u = in_hand(0);
    T* v = in_hand(1);
    compute(j, false, u);
    const T a = u[j];
    if (rule_.method == Method::cholesky) {
      const bool fails = !(real_part(a) > rule_.negligible);
      if (fails && thread_index() == 0) {
        atomicMax(&tally_->failed_position, ~static_cast<unsigned>(f_.positions[0][j]));
      }
      return take_single(j, 0, fails ? T(0) : a);
    }
    const ColumnSizes<R> of_u = measure(u, j, j);
    const bool is_tiny = magnitude(a) <= rule_.negligible;
    if (is_tiny && (forced_ || of_u.overall.size <= rule_.negligible))
      return take_single(j, 0, T(0));
    if (forced_ || is_good(a, of_u)) return take_single(j, 0, a);

    if (const Index r = of_u.among_candidates.row; r != none) {
      compute(r, false, v);
      const PivotPair<T> pair{a, u[r], v[r], rule_.conjugates()};
      const ColumnSizes<R> of_v = measure(v, r, r);
      if (is_good(pair.c, of_v)) return take_single(r, 1, pair.c);
      // The sizes in hand include the pair's own entry, so they err on the safe side.
      if (is_stable(pair, of_u.overall.size, of_v.overall.size)) return take_pair(j, r, pair);
      const R rest_of_u = measure(u, j, r).overall.size;
      if (is_stable(pair, rest_of_u, measure(v, j, r).overall.size)) return take_pair(j, r, pair);
    }
    if (is_stable(a, of_u)) take_single(j, 0, a);
  }

  /// Moves to a larger entry of the pivot's row, and then of its column, until there is none among
  /// the candidates. That rook's tour bounds U as well as L. A negligible column fails too: only a
  /// root knows which row is left over for it.
  CORBEL_DEVICE void try_lu(Index j) {
    T* u = in_hand(0);
    T* v = in_hand(1);
    for (R record = 0;;) {
      compute(j, false, u);
      const ColumnSizes<R> of_u = measure(u, none, none);
      const Index best = of_u.among_candidates.row;
      const Index r = best == none || (record == 0 && is_good(u[j], of_u)) ? j : best;
      const T d = u[r];
      if (!forced_ && !is_stable(d, of_u)) return;
      compute(r, true, v);
      const Largest<R> in_row = measure(v, j, j).among_candidates;
      if (forced_ || !(good_enough * in_row.size > max(magnitude(d), record)))
        return take_entry(r, j, d);
      record = in_row.size;
      j = in_row.row;
    }
  }

  /// For LU, with the pivot's column and row in hand.
  CORBEL_DEVICE void take_entry(Index r, Index j, T d) {
    const bool is_null = magnitude(d) <= rule_.negligible;
    const bool flips = (j != next_) != (r != next_);
    exchange_lines(0, r);
    exchange_lines(1, j);
    const T kept = T(is_null ? 0 : 1);
    const T inverse = is_null ? T(0) : reciprocal(d);
    extend_panel(next_, [&](T u, T v) { return TwoEntries<T>{u * inverse, v * kept}; });
    const T pivot = is_null ? T(1) : d;
    if (thread_index() == 0) notes_.own[1][width_] = inverse;
    note({kept, T(0), flips ? -pivot : pivot, false}, width_, is_null);
  }

  /// Its column is `in_hand(column)`. A zero stands for a pivot that is dropped.
  CORBEL_DEVICE void take_single(Index j, int column, T pivot) {
    const bool is_null = magnitude(pivot) == 0;
    const PivotRow<T> row = is_null ? PivotRow<T>{T(0), T(0), T(1), false}
                                    : normalize_row(T(1), T(0), pivot, rule_.conjugates());
    exchange_symmetric(next_, j);
    store_symmetric(next_, row, column, false);
    note(row, width_, is_null);
  }

  CORBEL_DEVICE void take_pair(Index j, Index r, const PivotPair<T>& pair) {
    const Index first = next_;
    exchange_symmetric(first, j);
    exchange_symmetric(first + 1, r == first ? j : r);
    for (int half = 0; half < 2; ++half) {
      const PivotRow<T> row = split_pair(pair, half);
      store_symmetric(first, row, half, true);
      note(row, width_ + 1 - 2 * half, false);
    }
  }

  /// Makes the panel's next columns, from row `first` down, of the entries of the two in hand.
  template <class Combine>
  CORBEL_DEVICE void extend_panel(Index first, Combine combine) const {
    const T* u = in_hand(0);
    const T* v = in_hand(1);
    T* left = &at(f_.left, 0, width_);
    T* right = &at(f_.right, 0, width_);
    for_each_row(
        first, f_.rows, [&](Index i) { return combine(u[i], v[i]); },
        [&](Index i, TwoEntries<T> entries) {
          left[i] = entries.first;
          right[i] = entries.second;
        });
  }

  /// left = X = W Nᴴ S and right = X̄ S, for the columns W of the pivot at row `first`. The row of N
  /// is that of the column `in_hand(own)`.
  CORBEL_DEVICE void store_symmetric(Index first, const PivotRow<T>& row, int own,
                                     bool is_pair) const {
    const bool hermitian = rule_.conjugates();
    extend_panel(first, [&](T u, T v) {
      T value = (own == 0 ? u : v) * conjugate_if(hermitian, row.own);
      if (is_pair)
        value = multiply_add(own == 0 ? v : u, conjugate_if(hermitian, row.other), value);
      return TwoEntries<T>{row.negative ? -value : value, conjugate_if(hermitian, value)};
    });
  }

  CORBEL_DEVICE void note(const PivotRow<T>& row, int partner, bool is_null) {
    if (thread_index() == 0) {
      notes_.own[0][width_] = row.own;
      notes_.other[width_] = row.other;
      notes_.partner[width_] = partner;
      notes_.pivots[width_] = row.pivot;
      notes_.negative[width_] = row.negative;
      notes_.null[width_] = is_null;
    }
    ++width_;
    ++next_;
  }

  /// What lies outside the matrix moves with a row (side 0) or a column (side 1).
  CORBEL_DEVICE void exchange_labels(int side, Index a, Index b) const {
    T* panel = side == 0 ? f_.left : f_.right;
    const int t = thread_index();
    if (t < width_) exchange(at(panel, a, t), at(panel, b, t));
    if (t == panel_width) exchange(f_.positions[side][a], f_.positions[side][b]);
    if (t == panel_width + 1) exchange(in_hand(side)[a], in_hand(side)[b]);
  }

  /// For LU: brings row or column b to the pivot's place.
  CORBEL_DEVICE void exchange_lines(int side, Index b) const {
    if (b == next_) return;
    __syncthreads();
    exchange_labels(side, next_, b);
    const auto entry = [&](Index line, Index t) { return side == 0 ? &f_(line, t) : &f_(t, line); };
    for_each_row(
        next_, f_.rows,
        [&](Index t) {
          return TwoEntries<T>{*entry(next_, t), *entry(b, t)};
        },
        [&](Index t, TwoEntries<T> old) {
          *entry(next_, t) = old.second;
          *entry(b, t) = old.first;
        });
    __syncthreads();
  }

  CORBEL_DEVICE void exchange_symmetric(Index a, Index b) const {
    if (a == b) return;
    __syncthreads();
    exchange_labels(0, a, b);
    exchange_labels(1, a, b);
    // Row a is about to be eliminated, and its column is in hand, so it need only move to b.
    const bool hermitian = rule_.conjugates();
    for_each_row(
        a, f_.rows, [&](Index t) { return f_(t, a); },
        [&](Index t, T value) {
          if (t == b) return;
          const Index i = t == a ? b : t;
          (i < b ? f_(b, i) : f_(i, b)) = conjugate_if(hermitian && i < b, value);
        });
    __syncthreads();
  }

  const Front<T>& f_;
  const PivotRule<T>& rule_;
  PanelNotes<T>& notes_;
  Tally* tally_;
  bool is_root_;
  bool forced_ = false;
  Index next_ = 0;
  Index cursor_ = 0;
  Index failures_ = 0;
  int width_ = 0;
};

}  // namespace corbel::cuda::delayed
