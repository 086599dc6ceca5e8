// A matrix product in the one form that both devices take, and its division into tiles.
#pragma once

#include "products/elements.hpp"

namespace corbel::products {

constexpr Offset pieces(Offset count, Offset size) { return (count + size - 1) / size; }
constexpr Offset round_up(Offset count, Offset size) { return pieces(count, size) * size; }

/// How the factors' entries are multiplied. The CPU takes `tf32` for `plain`.
enum class Arithmetic {
  plain,
  tf32,
  /// An f32 is the sum of two f16, and a product that of three: nearly f32's accuracy, on tensor
  /// cores, for numbers within f16's range. Only a GPU has it.
  split_f16,
};

/// D = epilogue(left · rightᵀ), where D is not empty and has no gaps inside a row.
struct Gemm {
  MatmulInput left{};   ///< m x k
  MatmulInput right{};  ///< n x k
  MatmulOutput d{};
  MatmulInput c{};     ///< null if beta is 0
  MatmulInput bias{};  ///< null, or m x n with a stride of 0
  double alpha = 1;
  double beta = 0;
  Offset batch = 1;
  Activation activation = Activation::identity;
  Arithmetic arithmetic = Arithmetic::plain;
  const float* scale_a = nullptr;
  const float* scale_b = nullptr;
  const float* scale_d = nullptr;

  /// The terms that a kernel sums for each entry.
  [[nodiscard]] constexpr Offset depth() const {
    return left.columns * (arithmetic == Arithmetic::split_f16 ? 3 : 1);
  }
  /// Those of C and D, for each entry.
  [[nodiscard]] int result_bytes() const {
    return bytes_of(d.type) + (beta != 0 ? bytes_of(c.type) : 0);
  }
};

template <class Void>
CORBEL_INLINE Offset place_of(const MatmulOperand<Void>& a, Offset batch, Offset i, Offset j) {
  return batch * a.batch_stride + i * a.row_stride + j * a.column_stride;
}

template <class Void>
CORBEL_INLINE Void* address_of(const MatmulOperand<Void>& a, Offset batch, Offset i, Offset j) {
  using Byte = std::conditional_t<std::is_const_v<Void>, const char, char>;
  return static_cast<Byte*>(a.data) + place_of(a, batch, i, j) * bytes_of(a.type);
}

/// The `rows` x `columns` block whose first entry is (i, j).
template <class Void>
MatmulOperand<Void> block_of(MatmulOperand<Void> a, Offset i, Offset j, Offset rows,
                             Offset columns) {
  return {address_of(a, 0, i, j), a.type, rows, columns, a.row_stride, a.column_stride, 0};
}

/// The epilogue's factors, with the scales read from the memory of the device that asks.
template <class Sum>
struct Scales {
  CORBEL_INLINE explicit Scales(const Gemm& gemm)
      : alpha(static_cast<Sum>(gemm.alpha) * read(gemm.scale_a) * read(gemm.scale_b)),
        beta(static_cast<Sum>(gemm.beta)),
        result(read(gemm.scale_d)) {}

  static CORBEL_INLINE Sum read(const float* scale) { return scale != nullptr ? *scale : 1; }

  Sum alpha;
  Sum beta;
  Sum result;
};

/// A NaN stays one.
template <class Sum>
CORBEL_INLINE Sum relu(Sum x) {
  return x < 0 ? 0 : x;
}

/// (1 + tanh u) / 2 is the logistic function of 2 u, which does not cancel for negative u.
template <class Sum>
CORBEL_INLINE Sum gelu(Sum x) {
  constexpr auto root_of_8_over_pi = static_cast<Sum>(1.5957691216057308);
  const Sum cubic = x * std::fma(static_cast<Sum>(0.044715), x * x, Sum{1});
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Sum) == 4) {
    // These are good to two units in the last place, and take a third of the instructions.
    constexpr float to_base_2 = -root_of_8_over_pi * 1.442695041F;
    float power;
    float logistic;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(to_base_2 * cubic));
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(logistic) : "f"(1 + power));
    return __fmul_rn(x, logistic);
  }
#endif
  return x / (1 + std::exp(-root_of_8_over_pi * cubic));
}

/// The most blocks that CUDA promises a cluster.
inline constexpr int largest_hopper_cluster = 8;

/// Whether a cluster's blocks are the parts of one tile, which they add up among themselves.
constexpr bool adds_in_cluster(const MatmulConfiguration& configuration) {
  return configuration.cluster > 1 && configuration.cluster == configuration.splits;
}

/// The parts that are stored for a second pass to add, or 1.
constexpr int stored_parts(const MatmulConfiguration& configuration) {
  return adds_in_cluster(configuration) ? 1 : configuration.splits;
}

/// The blocks of a cluster that lie one below another, and share the right factor.
constexpr int sharers_of(const MatmulConfiguration& configuration) {
  return adds_in_cluster(configuration) ? 1 : configuration.cluster;
}

/// The work of one thread block or CPU task.
struct Tile {
  Index row;
  Index column;
  Index batch;
  Index first_depth;
  Index depth;
  /// The matrix of D that gets the result: part · batch count + batch.
  Index slot;
};

/// Numbers the tiles of a product from its shape and configuration, and from nothing else.
class Tiling {
 public:
  /// Parts of the inner dimension are whole stages of every kernel's pipeline.
  static constexpr int depth_unit = 128;

  Tiling() = default;
  /// There are fewer parts than `splits` if some would be empty.
  Tiling(const Gemm& gemm, int tile_rows, int tile_columns, int splits)
      : tile_rows_(tile_rows),
        tile_columns_(tile_columns),
        down_(pieces(gemm.d.rows, tile_rows)),
        across_(pieces(gemm.d.columns, tile_columns)),
        batch_(gemm.batch),
        depth_(gemm.depth()),
        part_depth_(round_up(pieces(gemm.depth() > 0 ? gemm.depth() : 1, splits), depth_unit)) {}

  [[nodiscard]] constexpr Offset part_depth() const { return part_depth_; }
  [[nodiscard]] int parts() const { return static_cast<int>(pieces(depth_, part_depth_)); }
  [[nodiscard]] Offset count() const { return Offset{down_} * across_ * batch_ * parts(); }

  [[nodiscard]] CORBEL_INLINE Tile operator[](unsigned index) const {
    const unsigned slot = index / (down_ * across_);
    index -= slot * down_ * across_;
    const unsigned band_start = index / (band * across_) * band;
    const unsigned height = down_ - band_start < band ? down_ - band_start : band;
    index -= band_start * across_;
    const unsigned first_depth = slot / batch_ * part_depth_;
    const unsigned rest = depth_ - first_depth;
    return {static_cast<Index>((band_start + index % height) * tile_rows_),
            static_cast<Index>(index / height * tile_columns_),
            static_cast<Index>(slot % batch_),
            static_cast<Index>(first_depth),
            static_cast<Index>(rest < part_depth_ ? rest : part_depth_),
            static_cast<Index>(slot)};
  }

 private:
  /// Tiles go down a band of this many before they go across, so that those which run together
  /// share their operands in the cache.
  static constexpr unsigned band = 8;

  unsigned tile_rows_ = 0;
  unsigned tile_columns_ = 0;
  unsigned down_ = 0;
  unsigned across_ = 0;
  unsigned batch_ = 0;
  unsigned depth_ = 0;
  unsigned part_depth_ = 0;
};

/// Whether a tile's products on Hopper take less time than reading and writing its part of an f32
/// C.
inline bool is_shallow(const Gemm& gemm, const Tiling& tiling) {
  return tiling.part_depth() * bytes_of(gemm.left.type) <= 1024;
}

}  // namespace corbel::products
