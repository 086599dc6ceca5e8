// The passes around a matrix product: packing a factor, adding parts, and checksums.
#include <algorithm>

#include "products/cuda/epilogue.cuh"

namespace corbel::products::gpu {
namespace {

constexpr int threads = 256;
constexpr int side = warp_size;

/// The first entry of a block's square of a batch of matrices.
struct Corner {
  Offset batch;
  Offset row;
  Offset column;
};

CORBEL_DEVICE Corner corner_of_block(const MatmulInput& a, int size) {
  const auto down = static_cast<unsigned>(pieces(a.rows, size));
  const auto across = static_cast<unsigned>(pieces(a.columns, size));
  return {blockIdx.x / down / across, blockIdx.x / across % down * size,
          blockIdx.x % across * size};
}

Offset count_squares(const Packing& packing, int size) {
  return pieces(packing.from.rows, size) * pieces(packing.from.columns, size) * packing.batch;
}

/// One block moves a square through shared memory, so that it reads and writes along memory.
template <class Sum>
__global__ void __launch_bounds__(threads) pack(const __grid_constant__ Packing packing) {
  const MatmulInput& from = packing.from;
  const MatmulOutput& to = packing.to;
  const Corner corner = corner_of_block(from, side);
  const auto for_each_entry = [&](bool along_rows, auto visit) {
#pragma unroll
    for (int k = 0; k < side * side / threads; ++k) {
      const int line = warp_index() + k * (threads / warp_size);
      const int i = along_rows ? line : lane_index();
      const int j = along_rows ? lane_index() : line;
      if (corner.row + i < from.rows && corner.column + j < from.columns) {
        visit(corner.row + i, corner.column + j, shared_memory<Sum>()[i * (side + 1) + j]);
      }
    }
  };
  for_each_entry(from.column_stride == 1, [&](Offset i, Offset j, Sum& value) {
    value = load_element<Sum>(from.data, from.type, place_of(from, corner.batch, i, j));
  });
  __syncthreads();
  for_each_entry(to.column_stride == 1, [&](Offset i, Offset j, Sum value) {
    const Offset place =
        i / panel_rows * packing.panel_stride + place_of(to, corner.batch, i % panel_rows, j);
    if (packing.row_scales != nullptr) {
      value = static_cast<Sum>(value * packing.row_scales[i] * packing.column_scales[j]);
    }
    if (packing.split == Split::whole) {
      store_element(to.data, to.type, place, value);
    } else {
      // The two small products come first, while the sums are too small for truncation to matter.
      const unsigned high = to_f16(static_cast<float>(value));
      const unsigned low = to_f16(static_cast<float>(value) - from_f16(high));
      std::uint16_t* terms = static_cast<std::uint16_t*>(to.data) + place;
      terms[0] = packing.split == Split::left ? low : high;
      terms[from.columns] = packing.split == Split::left ? high : low;
      terms[2 * from.columns] = high;
    }
  });
}

constexpr int moved_side = 64;

/// The same for numbers that keep their bits, which is bound by memory only with many loads in
/// flight and no arithmetic between them. Shared memory holds each `Word` in a `Cell`.
template <class Word, class Cell = std::common_type_t<Word, unsigned>>
__global__ void __launch_bounds__(threads) move_words(const __grid_constant__ Packing packing) {
  constexpr int step = threads / moved_side;
  constexpr int lines = moved_side / step;
  static_assert(panel_rows % moved_side == 0);
  const MatmulInput& from = packing.from;
  const MatmulOutput& to = packing.to;
  const Corner corner = corner_of_block(from, moved_side);
  const auto for_each_entry = [&](const auto& matrix, auto* origin, auto visit) {
    const bool along_rows = matrix.column_stride == 1;
    const int i = along_rows ? thread_index() / moved_side : thread_index() % moved_side;
    const int j = along_rows ? thread_index() % moved_side : thread_index() / moved_side;
    const auto rows = static_cast<int>(from.rows - corner.row - i);
    const auto columns = static_cast<int>(from.columns - corner.column - j);
    const int remaining = min(rows, columns) <= 0 ? 0 : along_rows ? rows : columns;
    const Offset stride = step * (along_rows ? matrix.row_stride : matrix.column_stride);
    const Offset first = place_of(matrix, corner.batch, i, j);
    Cell* cell = shared_memory<Cell>() + i * (moved_side + 1) + j;
#pragma unroll
    for (int k = 0; k < lines; ++k) {
      if (k * step < remaining)
        visit(origin[first + k * stride], cell[k * step * (along_rows ? moved_side + 1 : 1)]);
    }
  };
  for_each_entry(from, static_cast<const Word*>(address_of(from, 0, corner.row, corner.column)),
                 [](Word entry, Cell& cell) { cell = entry; });
  __syncthreads();
  for_each_entry(to,
                 static_cast<Word*>(address_of(to, 0, corner.row % panel_rows, corner.column)) +
                     corner.row / panel_rows * packing.panel_stride,
                 [](Word& entry, Cell cell) { entry = static_cast<Word>(cell); });
}

cudaError_t launch_move(const Packing& packing, cudaStream_t stream) {
  const int bytes = bytes_of(packing.from.type);
  const auto kernel = bytes == 1   ? move_words<std::uint8_t>
                      : bytes == 2 ? move_words<std::uint16_t>
                      : bytes == 4 ? move_words<std::uint32_t>
                                   : move_words<std::uint64_t>;
  return launch_blocks(kernel, count_squares(packing, moved_side), threads,
                       std::size_t{moved_side} * (moved_side + 1) * std::max(bytes, 4), stream,
                       packing);
}

struct Parts {
  Gemm gemm;
  MatmulInput sums;
  int count;
};

/// One thread finishes one entry.
template <class Sum>
__global__ void __launch_bounds__(threads) add_parts(const __grid_constant__ Parts parts) {
  const Gemm& gemm = parts.gemm;
  const Offset row = thread_in_grid() / gemm.d.columns;
  const Offset batch = row / gemm.d.rows;
  if (batch >= gemm.batch) return;
  const Offset i = row - batch * gemm.d.rows;
  const Offset j = thread_in_grid() - row * gemm.d.columns;
  Sum sum = 0;
#pragma unroll 4
  for (int part = 0; part < parts.count; ++part) {
    sum += static_cast<const Sum*>(
        parts.sums.data)[place_of(parts.sums, part * gemm.batch + batch, i, j)];
  }
  finish_entry(gemm, Scales<Sum>(gemm), batch, i, j, sum);
}

/// Few enough, where rows do not run along memory, that a warp still reads whole sectors.
constexpr int lanes_for(const MatmulInput& a) { return a.column_stride == 1 ? warp_size : 4; }

__global__ void __launch_bounds__(threads) weigh(const __grid_constant__ Weighing weighing) {
  const MatmulInput& a = weighing.a;
  const int lanes = lanes_for(a);
  const Offset row = thread_in_grid() / lanes;
  const Offset batch = row / a.rows;
  const Offset i = row - batch * a.rows;
  const bool real = batch < weighing.batch;
  Weighing::Row result{};
  for (Offset j = thread_index() % lanes; real && j < a.columns; j += lanes) {
    result.add(load_element<double>(a.data, a.type, place_of(a, batch, i, j)),
               weighing.weights[batch * weighing.weight_batch_stride + j * weighing.weight_stride]);
  }
  result.sum = sum_over_lanes(result.sum, lanes);
  result.squares = sum_over_lanes(result.squares, lanes);
  for (int distance = 1; distance < lanes; distance *= 2) {
    result.largest = std::fmax(result.largest, from_lane(result.largest, lane_index() ^ distance));
  }
  if (real && thread_index() % lanes == 0) weighing.rows[row] = result;
}

}  // namespace

cudaError_t launch_pack(const Packing& packing, cudaStream_t stream) {
  const MatmulInput& from = packing.from;
  if (from.type == packing.to.type && packing.split == Split::whole &&
      packing.row_scales == nullptr) {
    return launch_move(packing, stream);
  }
  const Offset blocks = count_squares(packing, side);
  return launch_blocks(from.type == Element::f64 ? pack<double> : pack<float>, blocks, threads,
                       std::size_t{side} * (side + 1) * bytes_of(sum_type(from.type)), stream,
                       packing);
}

cudaError_t launch_add_parts(const Gemm& gemm, const MatmulInput& sums, int parts,
                             cudaStream_t stream) {
  return launch_blocks(sums.type == Element::f64 ? add_parts<double> : add_parts<float>,
                       pieces(gemm.batch * gemm.d.rows * gemm.d.columns, threads), threads, 0,
                       stream, {gemm, sums, parts});
}

cudaError_t launch_weigh(const Weighing& weighing, cudaStream_t stream) {
  const Offset lanes = weighing.batch * weighing.a.rows * lanes_for(weighing.a);
  return launch_blocks(weigh, pieces(lanes, threads), threads, 0, stream, weighing);
}

}  // namespace corbel::products::gpu
