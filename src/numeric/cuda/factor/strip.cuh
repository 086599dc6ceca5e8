// One warp chooses and eliminates up to 8 pivots of a block, touching only their own columns.
//
// The diagonal stays if it is at least half the rest of its column, among the pivot rows. Else LU
// takes the column's largest entry, and the symmetric methods pivot by rook's rule, which bounds L
// and so keeps its inverse tame.
#pragma once

#include "numeric/cuda/factor/pivot_block.cuh"

namespace corbel::cuda {

/// A row and the size of its entry, in one integer whose largest is the first of the largest.
struct Candidate {
  static constexpr unsigned row_bits = schedule::block_size - 1;
  unsigned bits;

  [[nodiscard]] CORBEL_DEVICE int row() const { return static_cast<int>(~bits & row_bits); }
  [[nodiscard]] CORBEL_DEVICE unsigned key() const { return bits & ~row_bits; }
};

/// The lanes take the rows from the strip's first on, around the end of the block, so lane c holds
/// the diagonal of the strip's column c.
template <class T, int Rows, bool Lu>
class Strip {
  static constexpr int rows_a_lane = Rows / warp_size;

  struct Column {
    T entries[rows_a_lane];
  };

  /// A column that may become the next pivot's.
  struct Probe {
    int index;
    Column column;
    Candidate largest;  ///< off its diagonal, among the remaining pivot rows
    bool dominates;
  };

 public:
  CORBEL_DEVICE Strip(const PivotBlock<T, Rows>& block, int first) : block_(block), first_(first) {}

  /// Leaves each pivot's column in the block as it was at its turn, and its multipliers in the
  /// notes. Returns the end of the strip, which has at least one pivot.
  CORBEL_DEVICE int eliminate() {
    take_diagonal_pivots();
    __syncwarp();
    // A symmetric pivot may need two columns.
#pragma unroll 1
    while (next() < block_.pivots && done_ < strip_width - (Lu ? 0 : 1)) take_any_pivot();
    return next();
  }

 private:
  static CORBEL_DEVICE int offset(int h) { return lane_index() + h * warp_size; }
  [[nodiscard]] CORBEL_DEVICE int next() const { return first_ + done_; }
  [[nodiscard]] CORBEL_DEVICE int row(int h) const { return (first_ + offset(h)) & (Rows - 1); }
  [[nodiscard]] CORBEL_DEVICE bool holds(int h) const {
    return (Lu ? row(h) : first_ + offset(h)) < block_.f.rows;
  }
  [[nodiscard]] CORBEL_DEVICE bool is_pivot_row_from(int h, int c) const {
    return (h > 0 || offset(h) >= c) && first_ + offset(h) < block_.pivots;
  }
  [[nodiscard]] CORBEL_DEVICE bool hermitian() const { return !Lu && block_.rule.conjugates(); }
  [[nodiscard]] CORBEL_DEVICE T as_diagonal(T x) const { return hermitian() ? T(real_part(x)) : x; }
  [[nodiscard]] CORBEL_DEVICE T& multiplier(int i, int c) const {
    return block_.notes->strip.multiplier(i, c);
  }
  /// The largest entry that lets a diagonal of this size stay.
  [[nodiscard]] CORBEL_DEVICE unsigned tolerated_key(unsigned diagonal_key) const {
    const bool never_pivots = !Lu && block_.rule.method == Method::cholesky;
    return max(diagonal_key + key_of_doubling<T>,
               never_pivots ? ~0U : size_key(block_.rule.negligible));
  }

  /// The usual case, in registers: goes down the diagonal for as long as it is good as it is.
  CORBEL_DEVICE void take_diagonal_pivots() {
    const int width = min(strip_width, block_.pivots - first_);
    Column columns[strip_width];
#pragma unroll
    for (int e = 0; e < strip_width * rows_a_lane; ++e) {
      const int c = e / rows_a_lane;
      const int h = e % rows_a_lane;
      columns[c].entries[h] = holds(h) && c < width ? block_.f(row(h), first_ + c) : T(0);
    }
#pragma unroll
    for (int c = 0; c < strip_width; ++c) {
      if (c == width || !take_diagonal_pivot(columns, c)) break;
      done_ = c + 1;
    }
  }

  /// The verdict is looked at last, so that the vote delays nothing.
  CORBEL_DEVICE bool take_diagonal_pivot(Column (&columns)[strip_width], int c) const {
    const T(&entries)[rows_a_lane] = columns[c].entries;
    const T d = as_diagonal(from_lane(entries[0], c));
    const T inverse = quick_reciprocal(d);
    T pivot_row[strip_width]{};
#pragma unroll
    for (int j = 0; j < strip_width; ++j) {
      if (j <= c) continue;
      pivot_row[j] = Lu ? from_lane(columns[j].entries[0], c)
                        : conjugate_if(hermitian(), from_lane(entries[0], j));
    }
    const unsigned tolerated = tolerated_key(size_key(d));
    bool objects = block_.is_unusable(d);
    T multipliers[rows_a_lane];
#pragma unroll
    for (int h = 0; h < rows_a_lane; ++h) {
      objects |= is_pivot_row_from(h, c + 1) & (size_key(entries[h]) > tolerated);
      // A pivot leaves its own row alone. The symmetric methods never read that again.
      multipliers[h] = (Lu && h == 0 && offset(h) == c ? T(0) : entries[h]) * -inverse;
      multiplier(row(h), c) = multipliers[h];
    }
    if (__any_sync(all_lanes, objects) != 0) return false;
#pragma unroll
    for (int h = 0; h < rows_a_lane; ++h) {
#pragma unroll
      for (int j = 0; j < strip_width; ++j) {
        T& entry = columns[j].entries[h];
        if (j > c) entry = multiply_add(multipliers[h], pivot_row[j], entry);
      }
      if (holds(h)) block_.f(row(h), first_ + c) = entries[h];
    }
    return true;
  }

  /// Column j, with the strip's pivots so far applied to it.
  [[nodiscard]] CORBEL_DEVICE Column updated_column(int j) const {
    const Tile<T>& f = block_.f;
    Column column;
#pragma unroll
    for (int h = 0; h < rows_a_lane; ++h) {
      const bool mirrored = !Lu && row(h) < j;
      const T entry = holds(h) ? f(mirrored ? j : row(h), mirrored ? row(h) : j) : T(0);
      column.entries[h] = conjugate_if(mirrored && hermitian(), entry);
    }
#pragma unroll 2
    for (int c = 0; c < done_; ++c) {
      const T in_pivot_row =
          Lu ? from_lane(column.entries[0], c) : conjugate_if(hermitian(), f(j, first_ + c));
#pragma unroll
      for (int h = 0; h < rows_a_lane; ++h) {
        column.entries[h] = multiply_add(multiplier(row(h), c), in_pivot_row, column.entries[h]);
      }
    }
    return column;
  }

  [[nodiscard]] CORBEL_DEVICE Probe probe(int j) const {
    const Column column = updated_column(j);
    unsigned best = 0;
    unsigned diagonal_key = 0;
#pragma unroll
    for (int h = 0; h < rows_a_lane; ++h) {
      const unsigned bits = (size_key(column.entries[h]) | Candidate::row_bits) ^ row(h);
      best = max(best, is_pivot_row_from(h, done_) && row(h) != j ? bits : 0U);
      if (row(h) == j) diagonal_key = size_key(as_diagonal(column.entries[h]));
    }
    const Candidate largest{max_over_warp(best)};
    diagonal_key = from_lane(diagonal_key, (j - first_) & (warp_size - 1));
    return {j, column, largest, largest.key() <= tolerated_key(diagonal_key)};
  }

  /// Works out only the columns that the search looks at. A pivot's columns wait in the place of
  /// its multipliers, where the exchanges reach them.
  CORBEL_DEVICE void take_any_pivot() {
    const int k = next();
    Probe chosen = probe(k);
    int second = none;
#pragma unroll 1
    while (!Lu && !chosen.dominates) {
      const Probe other = probe(chosen.largest.row());
      if (!other.dominates && other.largest.key() <= chosen.largest.key()) {
        second = other.index == k ? chosen.index : other.index;
        set_aside(other.column, done_ + 1);
        break;
      }
      chosen = other;
    }
    set_aside(chosen.column, done_);
    __syncwarp();
    const int source = Lu && !chosen.dominates ? chosen.largest.row() : chosen.index;
    if (source != k) exchange_pivots(k, source);
    if (second == none) {
      const T inverse = quick_reciprocal(block_.usable(as_diagonal(multiplier(k, done_))));
      finish_pivot<1>([&](T(&x)[1]) { x[0] = x[0] * -inverse; });
      return;
    }
    if (second != k + 1) exchange_pivots(k + 1, second);
    if (lane_index() < 2) {
      block_.notes->partner[k + lane_index()] = static_cast<std::uint8_t>(k + 1 - lane_index());
      block_.notes->has_pairs = true;
    }
    const PivotPair<T> pair{as_diagonal(multiplier(k, done_)), multiplier(k + 1, done_),
                            as_diagonal(multiplier(k + 1, done_ + 1)), hermitian()};
    const T inverse = quick_reciprocal(pair.determinant());
    finish_pivot<2>([&](T(&x)[2]) { pair.divide(x[0], x[1], -inverse); });
  }

  CORBEL_DEVICE void set_aside(const Column& column, int c) const {
#pragma unroll
    for (int h = 0; h < rows_a_lane; ++h) multiplier(row(h), c) = column.entries[h];
  }

  /// Exchanges rows a < b and, for a symmetric method, those columns.
  CORBEL_DEVICE void exchange_pivots(int a, int b) const {
    const Tile<T>& f = block_.f;
    if (lane_index() < strip_width) {
      exchange(multiplier(a, lane_index()), multiplier(b, lane_index()));
    }
    if (lane_index() == 0) {
      exchange(block_.notes->order[a], block_.notes->order[b]);
      block_.notes->flips[a] = Lu;
    }
#pragma unroll
    for (int h = 0; h < rows_a_lane; ++h) {
      const int t = offset(h);
      if (t >= f.rows) continue;
      Lu ? exchange(f(a, t), f(b, t)) : exchange_in_lower_triangle(f, a, b, t, hermitian());
    }
    __syncwarp();
  }

  /// Moves the columns that were set aside into the block, and leaves their multipliers.
  template <int Order, class Divide>
  CORBEL_DEVICE void finish_pivot(Divide divide) {
    T entries[rows_a_lane][Order];
#pragma unroll
    for (int e = 0; e < rows_a_lane * Order; ++e) {
      entries[e / Order][e % Order] = multiplier(row(e / Order), done_ + e % Order);
    }
    __syncwarp();
#pragma unroll
    for (int h = 0; h < rows_a_lane; ++h) {
      const bool is_own = h == 0 && offset(h) >= done_ && offset(h) < done_ + Order;
#pragma unroll
      for (int c = 0; c < Order; ++c) {
        if (holds(h)) block_.f(row(h), next() + c) = entries[h][c];
        if (is_own) entries[h][c] = T(0);
      }
      divide(entries[h]);
#pragma unroll
      for (int c = 0; c < Order; ++c) multiplier(row(h), done_ + c) = entries[h][c];
    }
    done_ += Order;
    __syncwarp();
  }

  const PivotBlock<T, Rows>& block_;
  int first_;
  int done_ = 0;
};

}  // namespace corbel::cuda
