// Assembly in shared memory: the entries of A, and then each child's update block in turn. The
// order is fixed and nothing is added atomically, so the sums repeat bit for bit.
#pragma once

#include "kernels/memory.cuh"
#include "kernels/warp.cuh"
#include "numeric/cuda/factor/arguments.cuh"

namespace corbel::cuda {

/// Lets the compiler fold the block's size into the loops over its threads and warps.
CORBEL_DEVICE void assume_thread_count([[maybe_unused]] int count) {
#ifdef __CUDA_ARCH__
  __builtin_assume(thread_count() == count);
  __builtin_assume(threadIdx.x < static_cast<unsigned>(count));
#endif
}

/// A column-major piece of a front in shared memory.
template <class T>
struct Tile {
  T* data;
  int stride;
  int rows;
  int columns;

  CORBEL_DEVICE T& operator()(int i, int j) const { return data[j * stride + i]; }
};

/// Where a tile lies in one side of its front.
struct TilePlace {
  Index first_row;
  Index first_column;
  int side;
};

/// The tile starts at a multiple of 16 bytes, and is cleared up to the next one past its end.
template <class T>
CORBEL_DEVICE void clear(const Tile<T>& tile) {
  struct alignas(16) Run {
    T entries[16 / sizeof(T)];
  };
  const int runs = (tile.columns * tile.stride * static_cast<int>(sizeof(T)) + 15) / 16;
  for (int i = thread_index(); i < runs; i += thread_count()) {
    reinterpret_cast<Run*>(tile.data)[i] = Run{};
  }
}

/// The entries of A in one block column. Every step of assembly is a round trip to memory, so this
/// is read early, beside the links to the children.
struct EntryRange {
  Offset begin = 0;
  Offset end = 0;
};

template <class T>
CORBEL_DEVICE EntryRange entry_range(const FactorArguments<T>& arguments,
                                     const schedule::FrontDescriptor& front, Index block) {
  if (block >= front.entry_blocks) return {};
  const Offset* starts = arguments.entry_starts + front.first_block + block;
  return {starts[0], starts[1]};
}

/// Adds those that fall in the tile. Needs a barrier before and after.
template <class T>
CORBEL_DEVICE void add_entries(const FactorArguments<T>& arguments, EntryRange range,
                               TilePlace place, const Tile<T>& tile) {
  constexpr int batch = 2;
  for (Offset e = range.begin + thread_index(); e < range.end; e += batch * thread_count()) {
    FrontEntry entries[batch];
    T values[batch];
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      const Offset at = e + b * thread_count() < range.end ? e + b * thread_count() : e;
      entries[b] = arguments.entries[at];
      values[b] = arguments.values[at];
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      const Index i = (place.side == 0 ? entries[b].row : entries[b].column) - place.first_row;
      const Index j = (place.side == 0 ? entries[b].column : entries[b].row) - place.first_column;
      const bool inside = i >= 0 && i < tile.rows && j >= 0 && j < tile.columns;
      if (inside && e + b * thread_count() < range.end) tile(i, j) += values[b];
    }
  }
}

/// How far a row's entry moves in j columns of a triangle, from a column of `height` entries.
CORBEL_DEVICE int triangle_step(Index height, int j) { return j * height - (j * (j + 1) >> 1); }

}  // namespace corbel::cuda
