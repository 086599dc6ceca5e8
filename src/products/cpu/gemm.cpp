// Matrix products on the CPU: threads take tiles, which BLAS multiplies in f32 or f64.
#include <limits>

#include "core/parallel.hpp"
#include "numeric/cpu/blas.hpp"
#include "products/cpu/kernels.hpp"
#include "products/cpu/lapack.hpp"

namespace corbel::products::host {
namespace {

/// The depth of one call of BLAS. It keeps converted operands in the L2 cache.
constexpr int depth_at_once = 512;
/// The entries of a row that pass through the epilogue together.
constexpr int run_length = 256;

/// Calls `body(type)` with the type as a constant, so that no loop inside it has to switch.
template <class Body>
void with_constant(Element type, Body&& body) {
  using enum Element;
  const auto as = [&]<Element Type>() { body(std::integral_constant<Element, Type>{}); };
  switch (type) {
    case f64:
      return as.template operator()<f64>();
    case f32:
      return as.template operator()<f32>();
    case f16:
      return as.template operator()<f16>();
    case bf16:
      return as.template operator()<bf16>();
    case e4m3:
      return as.template operator()<e4m3>();
    case e5m2:
      return as.template operator()<e5m2>();
  }
}

/// Converts `count` entries of a row, from (i, j) on.
template <class Sum>
[[gnu::noinline]] void read_run(const MatmulInput& a, Offset batch, Offset i, Offset j, int count,
                                Sum* to) {
  const void* from = address_of(a, batch, i, j);
  const Offset stride = a.column_stride;
  with_constant(a.type, [=](auto type) {
    for (int k = 0; k < count; ++k) to[k] = load_element<Sum>(from, type, k * stride);
  });
}

/// Stores the epilogue of up to `run_length` sums, which it overwrites.
template <class Sum>
[[gnu::noinline]] void finish_run(const Gemm& gemm, Offset batch, Offset i, Offset j, int count,
                                  Sum* sums) {
  const Scales<Sum> scales(gemm);
  for (int k = 0; k < count; ++k) sums[k] *= scales.alpha;
  const auto add = [&](const MatmulInput& term, Sum factor) {
    if (term.data == nullptr) return;
    Sum values[run_length];
    read_run(term, batch, i, j, count, values);
    for (int k = 0; k < count; ++k) sums[k] += factor * values[k];
  };
  add(gemm.c, scales.beta);
  add(gemm.bias, 1);
  if (gemm.activation == Activation::relu) std::transform(sums, sums + count, sums, relu<Sum>);
  if (gemm.activation == Activation::gelu) std::transform(sums, sums + count, sums, gelu<Sum>);
  void* to = address_of(gemm.d, batch, i, j);
  with_constant(gemm.d.type, [&](auto type) {
    for (int k = 0; k < count; ++k) store_element(to, type, k, sums[k] * scales.result);
  });
}

/// A block of a factor as BLAS takes it: in place if it can, and otherwise converted.
template <class Sum>
struct BlasBlock {
  BlasBlock(MatmulInput a, Offset batch, Offset i, Offset j, int rows, int depth, Array<Sum>& room)
      : depth_is_inner(a.column_stride == 1) {
    if (!depth_is_inner) {
      a = a.transposed();
      std::swap(i, j);
      std::swap(rows, depth);
    }
    if (a.type == element_of<Sum> && a.row_stride >= depth &&
        a.row_stride <= std::numeric_limits<int>::max()) {
      data = static_cast<const Sum*>(address_of(a, batch, i, j));
      stride = static_cast<int>(a.row_stride);
      return;
    }
    room.resize(Offset{rows} * depth);
    for (int r = 0; r < rows; ++r) read_run(a, batch, i + r, j, depth, room.data() + r * depth);
    data = room.data();
    stride = depth;
  }

  bool depth_is_inner;
  const Sum* data;
  int stride;
};

template <class Sum>
struct TileRoom {
  Array<Sum> left;
  Array<Sum> right;
  Array<Sum> sums;
};

template <class Sum>
void multiply_tile(const Gemm& gemm, const MatmulConfiguration& configuration, const Tile& tile,
                   TileRoom<Sum>& room) {
  const auto rest = [](Offset count, int most) {
    return static_cast<int>(std::min<Offset>(count, most));
  };
  const int rows = rest(gemm.d.rows - tile.row, configuration.tile_rows);
  const int columns = rest(gemm.d.columns - tile.column, configuration.tile_columns);
  room.sums.resize(Offset{rows} * columns);
  for (Offset k = 0; k < tile.depth; k += depth_at_once) {
    const int depth = rest(tile.depth - k, depth_at_once);
    const Offset first = tile.first_depth + k;
    const BlasBlock left(gemm.left, tile.batch, tile.row, first, rows, depth, room.left);
    const BlasBlock right(gemm.right, tile.batch, tile.column, first, columns, depth, room.right);
    const Sum one = 1;
    const Sum kept = k == 0 ? 0 : 1;
    // A row-major tile is the column-major right · leftᵀ.
    Lapack<Sum>::gemm(right.depth_is_inner ? "T" : "N", left.depth_is_inner ? "N" : "T", &columns,
                      &rows, &depth, &one, right.data, &right.stride, left.data, &left.stride,
                      &kept, room.sums.data(), &columns, 1, 1);
  }
  for (int i = 0; i < rows; ++i) {
    finish_run(gemm, tile.slot, tile.row + i, tile.column, columns, room.sums.data() + i * columns);
  }
}

template <class Sum>
void multiply_tiles(const Gemm& gemm, const MatmulConfiguration& configuration, int threads) {
  const Tiling tiling(gemm, configuration.tile_rows, configuration.tile_columns,
                      configuration.splits);
  const Offset area = std::min<Offset>(gemm.d.rows * gemm.d.columns, grain);
  std::vector<TileRoom<Sum>> rooms(threads);
  const cpu::SerialBlas serial;
  parallel_chunks(threads, tiling.count(), rows_in_grain(area * std::min<Offset>(gemm.depth(), 64)),
                  [&](Offset begin, Offset end, int thread) {
                    for (Offset k = begin; k < end; ++k) {
                      multiply_tile(gemm, configuration, tiling[k], rooms[thread]);
                    }
                  });
}

template <class Sum>
void add_parts_as(const Gemm& gemm, const MatmulInput& sums, int parts, int threads) {
  const Offset m = gemm.d.rows;
  const Offset n = gemm.d.columns;
  parallel_for(threads, gemm.batch * m, rows_in_grain(n), [&](Offset row) {
    for (Offset j = 0; j < n; j += run_length) {
      const auto count = static_cast<int>(std::min<Offset>(n - j, run_length));
      Sum total[run_length] = {};
      for (int part = 0; part < parts; ++part) {
        const auto* from =
            static_cast<const Sum*>(address_of(sums, part * gemm.batch + row / m, row % m, j));
        for (int k = 0; k < count; ++k) total[k] += from[k];
      }
      finish_run(gemm, row / m, row % m, j, count, total);
    }
  });
}

}  // namespace

void gemm(const Gemm& gemm, const MatmulConfiguration& configuration, int threads) {
  (gemm.left.type == Element::f64 ? multiply_tiles<double>
                                  : multiply_tiles<float>)(gemm, configuration, threads);
}

void add_parts(const Gemm& gemm, const MatmulInput& sums, int parts, int threads) {
  (sums.type == Element::f64 ? add_parts_as<double> : add_parts_as<float>)(gemm, sums, parts,
                                                                           threads);
}

void weigh(const Weighing& weighing, int threads) {
  const MatmulInput& a = weighing.a;
  // Neighbouring rows take turns at short runs, so that either layout stays in the cache.
  constexpr Offset rows_at_once = 64;
  const int length = a.column_stride == 1 ? run_length : 8;
  const auto weigh_rows = [&](Offset begin, Offset end, int /*thread*/) {
    std::fill(weighing.rows + begin, weighing.rows + end, Weighing::Row{});
    for (Offset j = 0; j < a.columns; j += length) {
      const auto count = static_cast<int>(std::min<Offset>(a.columns - j, length));
      for (Offset row = begin; row < end; ++row) {
        double values[run_length];
        read_run(a, row / a.rows, row % a.rows, j, count, values);
        const double* weights = weighing.weights + row / a.rows * weighing.weight_batch_stride;
        Weighing::Row result = weighing.rows[row];
        for (int k = 0; k < count; ++k)
          result.add(values[k], weights[(j + k) * weighing.weight_stride]);
        weighing.rows[row] = result;
      }
    }
  };
  parallel_chunks(threads, weighing.batch * a.rows, rows_at_once, weigh_rows);
}

}  // namespace corbel::products::host
