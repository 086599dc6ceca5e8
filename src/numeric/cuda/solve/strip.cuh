// A warp's running sums for some rows of a matrix-vector product, for one vector or up to 16.
#pragma once

#include "kernels/mma.cuh"
#include "kernels/sync.cuh"
#include "kernels/warp.cuh"
#include "numeric/cuda/solve/arguments.hpp"

namespace corbel::cuda {

/// Elements from one row to the next of vectors in shared memory; padded against bank conflicts.
template <class T, bool Wide>
inline constexpr int vector_stride = Wide ? 16 + 32 / sizeof(T) : 1;

/// A matrix as the product sees it: entry (i, k) is at `data[i * row_step + k * depth_step]`.
template <class T>
struct Operand {
  const T* data;
  int row_step;
  int depth_step;
  int rows;
  int depth;

  [[nodiscard]] CORBEL_DEVICE Operand transposed() const {
    return {data, depth_step, row_step, depth, rows};
  }
};

/// `Groups` groups of 8 rows. Lane 4 g + t has row g of each group, and reads the matrix at depths
/// t, t + 4, ...: whole sectors, whether or not it is transposed. For one vector the four lanes of
/// a row hold parts of its sum. For many they hold four vectors each, as the tensor cores leave
/// them.
template <class T, bool Wide, int Groups>
class Strip {
  static constexpr int held = Wide ? 4 : 1;
  static constexpr int stride = vector_stride<T, Wide>;

 public:
  /// One number for each of the lane's rows.
  struct Indices {
    Index of[Groups];
  };
  /// The lane's share of `Steps` x 4 columns of a matrix.
  template <int Steps>
  struct Entries {
    T at[Steps][Groups];
  };

  CORBEL_DEVICE Strip(const SweepArguments<T>& arguments, int first_row)
      : arguments_(arguments), first_row_(first_row + lane_index() / 4) {
    clear();
  }

  CORBEL_DEVICE void clear() {
#pragma unroll
    for (int i = 0; i < Groups * held; ++i) sums_[i / held][i % held] = T(0);
  }

  /// `index(i)` for the lane's rows i below `rows`, and `none` for the others.
  template <class Function>
  [[nodiscard]] CORBEL_DEVICE Indices indices(int rows, Function index) const {
    Indices result;
#pragma unroll
    for (int g = 0; g < Groups; ++g) result.of[g] = row(g) < rows ? index(row(g)) : none;
    return result;
  }

  /// Calls `visit(group, v, sum)` once in the warp for each row and vector, with a sum of that row.
  template <class Visit>
  CORBEL_DEVICE void for_each(Visit visit) {
#pragma unroll
    for (int i = 0; i < Groups * held; ++i) {
      if (owns(i % held)) visit(i / held, vector(i % held), sums_[i / held][i % held]);
    }
  }

  /// Makes the sums that `for_each` shows whole. Only `clear` may add to them afterwards.
  CORBEL_DEVICE void complete() {
    if constexpr (!Wide) {
#pragma unroll
      for (int g = 0; g < Groups; ++g) sums_[g][0] = sum_over_lanes(sums_[g][0], 4);
    }
  }

  [[nodiscard]] CORBEL_DEVICE int row(int group) const { return first_row_ + 8 * group; }
  [[nodiscard]] CORBEL_DEVICE Offset place(Offset index, int v) const {
    return Wide ? index * arguments_.count + v : index;
  }
  /// Where vectors in shared memory hold one of the lane's rows.
  [[nodiscard]] CORBEL_DEVICE int staged(int group, int v) const { return row(group) * stride + v; }

  /// Adds slots [begin, end) of an inbox to each row, waiting for them.
  CORBEL_DEVICE void add_inbox(const T* inbox, Indices begin, const Indices& end) {
    for (int g = 0; g < Groups; ++g) begin.of[g] += Wide ? 0 : lane_index() % 4;
    for (bool more = true; more;) {
      more = false;
      T seen[Groups][held];
#pragma unroll
      for (int i = 0; i < Groups * held; ++i) {
        const int g = i / held;
        const bool wanted = begin.of[g] < end.of[g] && vector(i % held) < arguments_.count;
        seen[g][i % held] = wanted ? peek(inbox + place(begin.of[g], vector(i % held))) : T(0);
      }
#pragma unroll
      for (int g = 0; g < Groups; ++g) {
#pragma unroll
        for (int h = 0; h < held; ++h) {
          sums_[g][h] += await_value(inbox + place(begin.of[g], vector(h)), seen[g][h],
                                     arguments_.abort, long_pause);
        }
        begin.of[g] += Wide ? 1 : 4;
        more = more || begin.of[g] < end.of[g];
      }
    }
  }

  /// Waits for the given rows of published vectors, and stages their negatives; zeros for `none`.
  CORBEL_DEVICE void stage_negated(T* stage, const T* vectors, const Indices& rows,
                                   unsigned pause) const {
    T seen[Groups][held];
#pragma unroll
    for (int i = 0; i < Groups * held; ++i) {
      const Index source = rows.of[i / held];
      seen[i / held][i % held] =
          source != none && owns(i % held) ? peek(vectors + place(source, vector(i % held))) : T(0);
    }
#pragma unroll
    for (int i = 0; i < Groups * held; ++i) {
      const int g = i / held;
      const int v = vector(i % held);
      if (!owns(i % held)) continue;
      stage[staged(g, v)] =
          -await_value(vectors + place(rows.of[g], v), seen[g][i % held], arguments_.abort, pause);
    }
  }

  /// Loads columns from `first` on, with zeros beyond the matrix.
  template <int Steps>
  [[nodiscard]] CORBEL_DEVICE Entries<Steps> load(const Operand<T>& matrix, int first) const {
    const int k = first + lane_index() % 4;
    const T* corner = matrix.data + row(0) * matrix.row_step + k * matrix.depth_step;
    Entries<Steps> entries;
#pragma unroll
    for (int i = 0; i < Steps * Groups; ++i) {
      const int s = i / Groups;
      const int g = i % Groups;
      const bool inside = row(g) < matrix.rows && k + 4 * s < matrix.depth;
      entries.at[s][g] =
          inside ? corner[8 * g * matrix.row_step + 4 * s * matrix.depth_step] : T(0);
    }
    return entries;
  }

  /// Adds the product of loaded columns with the staged vectors' rows from `first` on. They are
  /// summed apart, so that the many small terms of a long row are not each rounded at its size.
  template <int Steps>
  CORBEL_DEVICE void add_product(const Entries<Steps>& entries, const T* stage, int first) {
#pragma unroll
    for (int g = 0; g < Groups; ++g) {
      T part[held] = {};
#pragma unroll
      for (int s = 0; s < Steps; ++s) {
        add_columns(conjugate_if(arguments_.conjugate, entries.at[s][g]),
                    stage + (first + 4 * s) * stride, part);
      }
#pragma unroll
      for (int h = 0; h < held; ++h) sums_[g][h] += part[h];
    }
  }

 private:
  static CORBEL_DEVICE int vector(int h) {
    return Wide ? h / 2 * 8 + lane_index() % 4 * 2 + h % 2 : 0;
  }
  [[nodiscard]] CORBEL_DEVICE bool owns(int h) const {
    return Wide ? vector(h) < arguments_.count : lane_index() % 4 == 0;
  }

  /// Four columns: the lane has one entry of them.
  CORBEL_DEVICE void add_columns(T entry, const T* stage, T (&sums)[held]) const {
    const int t = lane_index() % 4;
    if constexpr (!Wide) {
      sums[0] = multiply_add(entry, stage[t], sums[0]);
    } else if constexpr (has_tensor_cores<T>) {
      const T* fragment = stage + t * stride + lane_index() / 4;
      mma(entry, fragment[0], sums[0], sums[1]);
      if (arguments_.count > 8) mma(entry, fragment[8], sums[2], sums[3]);
    } else {
      T row[4];
      from_lanes(entry, lane_index() - t, row);
#pragma unroll
      for (int k = 0; k < 4; ++k) {
#pragma unroll
        for (int h = 0; h < held; ++h)
          sums[h] = multiply_add(row[k], stage[k * stride + vector(h)], sums[h]);
      }
    }
  }

  const SweepArguments<T>& arguments_;
  int first_row_;
  T sums_[Groups][held];
};

}  // namespace corbel::cuda
