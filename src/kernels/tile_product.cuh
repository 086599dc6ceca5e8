// One thread block's tile of a matrix product A S Bᵀ, where A and B are column-major and S is a
// diagonal of signs. The sums stay in registers; the operands stream through shared memory.
#pragma once

#include "kernels/memory.cuh"
#include "kernels/mma.cuh"
#include "kernels/warp.cuh"

namespace corbel::cuda {

inline constexpr int tile_threads = 256;

template <class T>
struct TileShape {
  /// The sums fill half of a thread's 128 registers, so two blocks share an SM.
  static constexpr int rows = sizeof(T) <= 8 ? 128 : 64;
  static constexpr int columns = 64;
  /// Columns of the operands in one stage of the pipeline: about 1,000 cycles of arithmetic.
  static constexpr int depth = sizeof(T) <= 8 ? 16 : 8;
  static constexpr int stages = 3;
  /// Shifts each column by 8 banks, so that a fragment's four columns do not collide.
  static constexpr int padding = 32 / sizeof(T);
  static constexpr int left_stride = rows + padding;
  static constexpr int right_stride = columns + padding;
};

template <class T>
struct TileMemory {
  using Shape = TileShape<T>;
  /// The stages of A or, between products, a whole tile.
  T left[Shape::columns * Shape::left_stride];
  T right[Shape::stages * Shape::depth * Shape::right_stride];
};

/// Where the next column of each operand starts, aligned to 16 bytes.
template <class T>
struct Operands {
  const T* left;
  const T* right;
  int stride;
  /// After every 64 columns the stride falls by this, and so does the row at which columns start:
  /// 64 in a trapezoid of block columns, 0 in a rectangle.
  int taper;
  /// A bit for each column, set where S is negative; null if S = I.
  const unsigned* signs;
  bool conjugate_right;
};

CORBEL_DEVICE float negate_if(unsigned condition, float x) {
  return __uint_as_float(__float_as_uint(x) ^ (condition << 31));
}
CORBEL_DEVICE double negate_if(unsigned condition, double x) {
  const auto sign = static_cast<long long>(static_cast<unsigned long long>(condition) << 63);
  return __longlong_as_double(__double_as_longlong(x) ^ sign);
}
template <class R>
CORBEL_DEVICE Complex<R> negate_if(unsigned condition, Complex<R> x) {
  return {negate_if(condition, x.re), negate_if(condition, x.im)};
}

/// Warps lie 4 down by 2 across, each on a patch of 16 x 8 fragments.
template <class T>
class TileProduct {
  using Shape = TileShape<T>;
  static constexpr int warp_rows = Shape::rows / 4;
  static constexpr int warp_columns = Shape::columns / 2;
  static constexpr int down = warp_rows / 16;
  static constexpr int across = warp_columns / 8;

 public:
  /// Only the first `rows` x `columns` of the tile are wanted, and of those only entries (i, j)
  /// with i >= j if `lower`. The others are left undefined.
  CORBEL_DEVICE TileProduct(TileMemory<T>& memory, int rows, int columns, bool lower)
      : memory_(memory), rows_(rows), columns_(columns) {
    idle_ = first_row() >= rows || first_column() >= columns ||
            (lower && first_row() + warp_rows <= first_column());
    clear();
  }

  CORBEL_DEVICE void clear() {
#pragma unroll
    for (int i = 0; i < down * across * 4; ++i) sums_[i / 4 / across][i / 4 % across][i % 4] = T(0);
  }

  /// Calls `visit(i, j, sum)` for each of this thread's sums, unless its warp has none wanted.
  template <class Visit>
  CORBEL_DEVICE void for_each(Visit visit) {
    if (idle_) return;
    const int row = first_row() + lane_index() / 4;
    const int column = first_column() + lane_index() % 4 * 2;
#pragma unroll
    for (int j = 0; j < 2 * across; ++j) {
#pragma unroll
      for (int i = 0; i < 2 * down; ++i) {
        visit(row + 8 * i, column + j / 2 * 8 + j % 2, sums_[i / 2][j / 2][i % 2 * 2 + j % 2]);
      }
    }
  }

  /// Adds the product over `depth` columns. If `LeftIsTile`, A is the tile in shared memory
  /// instead, with zeros in its columns up to the next multiple of 8. Shared memory must be free on
  /// entry, and is on return.
  template <bool LeftIsTile>
  CORBEL_DEVICE void add(Operands<T> operands, int depth) {
    const auto fetch = [&](int k, int stage) {
      if (k < depth) {
        if constexpr (!LeftIsTile) {
          copy<Shape::rows>(left_stage(stage), operands.left, operands.stride, rows_, depth - k);
        }
        copy<Shape::columns>(right_stage(stage), operands.right, operands.stride, columns_,
                             depth - k);
        const int taper = (k + Shape::depth) % Shape::columns == 0 ? operands.taper : 0;
        operands.left += Shape::depth * operands.stride - taper;
        operands.right += Shape::depth * operands.stride - taper;
        operands.stride -= taper;
      }
      commit_copies();
    };
    // The word is the same in all lanes. Were the compiler to know, it would wait for it at once.
    const auto sign_word = [&](int k) {
      return operands.signs != nullptr && k < depth
                 ? load_shared_by_blocks(operands.signs + (k + lane_index() / 4) / 32)
                 : 0U;
    };
#pragma unroll
    for (int stage = 0; stage + 1 < Shape::stages; ++stage) fetch(stage * Shape::depth, stage);

    unsigned next_signs = sign_word(0);
    int stage = 0;
    for (int k = 0; k < depth; k += Shape::depth) {
      await_copies<Shape::stages - 2>();
      __syncthreads();
      fetch(k + (Shape::stages - 1) * Shape::depth, stage == 0 ? Shape::stages - 1 : stage - 1);
      const unsigned stage_signs = next_signs >> (k % 32);
      next_signs = sign_word(k + Shape::depth);
      if (!idle_) {
        const T* left = LeftIsTile ? left_stage(0) + k * Shape::left_stride : left_stage(stage);
#pragma unroll
        for (int step = 0; step < Shape::depth; step += 8) {
          if (step > 0 && k + step >= depth) break;
          multiply(left + step * Shape::left_stride + first_row(),
                   right_stage(stage) + step * Shape::right_stride + first_column(),
                   stage_signs >> step, operands.conjugate_right);
        }
      }
      stage = stage + 1 == Shape::stages ? 0 : stage + 1;
    }
    __syncthreads();
  }

 private:
  static CORBEL_DEVICE int first_row() { return warp_index() / 2 * warp_rows; }
  static CORBEL_DEVICE int first_column() { return warp_index() % 2 * warp_columns; }

  CORBEL_DEVICE T* left_stage(int stage) const {
    return memory_.left + stage * Shape::depth * Shape::left_stride;
  }
  CORBEL_DEVICE T* right_stage(int stage) const {
    return memory_.right + stage * Shape::depth * Shape::right_stride;
  }

  /// Starts to copy one stage of an operand, with zeros past its last column.
  template <int Height>
  static CORBEL_DEVICE void copy(T* to, const T* from, int stride, int rows, int columns) {
    constexpr int run = copy_bytes_at_once / sizeof(T);
    constexpr int threads_a_column = Height / run;
    constexpr int columns_at_once = tile_threads / threads_a_column;
    const int row = thread_index() % threads_a_column * run;
    if (row >= rows) return;
    const int column = thread_index() / threads_a_column;
    from += column * stride + row;
    to += column * (Height + Shape::padding) + row;
#pragma unroll
    for (int step = 0; step < Shape::depth; step += columns_at_once) {
      start_copy(to + step * (Height + Shape::padding), from + step * stride,
                 column + step < columns);
    }
  }

  /// Adds the warp's product over 8 columns.
  CORBEL_DEVICE void multiply(const T* left, const T* right, unsigned signs, bool conjugate_right) {
    const int g = lane_index() / 4;
    const int t = lane_index() % 4;
    const auto left_at = [&](int i, int k) { return left[k * Shape::left_stride + i]; };
    const auto right_at = [&](int j, int k) {
      return conjugate_if(conjugate_right,
                          negate_if(signs >> k & 1U, right[k * Shape::right_stride + j]));
    };
    if constexpr (has_tensor_cores<T>) {
      T a[down][4];
#pragma unroll
      for (int i = 0; i < 4 * down; ++i) {
        a[i / 4][i % 4] = left_at(i / 4 * 16 + i % 2 * 8 + g, i % 4 / 2 * 4 + t);
      }
#pragma unroll
      for (int j = 0; j < across; ++j) {
        const T b[2] = {right_at(8 * j + g, t), right_at(8 * j + g, t + 4)};
#pragma unroll
        for (int i = 0; i < down; ++i) mma(a[i], b, sums_[i][j]);
      }
    } else {
#pragma unroll 2
      for (int k = 0; k < 8; ++k) {
#pragma unroll
        for (int j = 0; j < 2 * across; ++j) {
          const T b = right_at(j / 2 * 8 + 2 * t + j % 2, k);
#pragma unroll
          for (int i = 0; i < 2 * down; ++i) {
            T& sum = sums_[i / 2][j / 2][i % 2 * 2 + j % 2];
            sum = multiply_add(left_at(8 * i + g, k), b, sum);
          }
        }
      }
    }
  }

  TileMemory<T>& memory_;
  int rows_;
  int columns_;
  bool idle_;
  T sums_[down][across][4];
};

}  // namespace corbel::cuda
