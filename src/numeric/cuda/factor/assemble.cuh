// Assembly in shared memory: the entries of A, and then each child's update block in turn. The
// order is fixed and nothing is added atomically, so the sums repeat bit for bit.
#pragma once

#include "kernels/memory.cuh"
#include "kernels/warp.cuh"
#include "numeric/cuda/factor/arguments.cuh"

namespace corbel::cuda {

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

template <class T>
CORBEL_DEVICE void clear(const Tile<T>& tile) {
  for (int i = thread_index(); i < tile.columns * tile.stride; i += thread_count())
    tile.data[i] = T(0);
}

/// Adds the entries of A that block column `block` has in the tile. Begins with a barrier; another
/// must follow.
template <class T>
CORBEL_DEVICE void add_entries(const FactorArguments<T>& arguments,
                               const schedule::FrontDescriptor& front, Index block, TilePlace place,
                               const Tile<T>& tile) {
  const bool any = block < front.entry_blocks;
  const Offset begin = any ? arguments.entry_starts[front.first_block + block] : 0;
  const Offset end = any ? arguments.entry_starts[front.first_block + block + 1] : 0;
  __syncthreads();
  for (Offset e = begin + thread_index(); e < end; e += thread_count()) {
    const FrontEntry entry = arguments.entries[e];
    const T value = arguments.values[e];
    const Index i = (place.side == 0 ? entry.row : entry.column) - place.first_row;
    const Index j = (place.side == 0 ? entry.column : entry.row) - place.first_column;
    if (i >= 0 && i < tile.rows && j >= 0 && j < tile.columns) tile(i, j) += value;
  }
}

/// Adds a child's whole update block into a small front. Threads take its entries in storage order.
template <class T>
CORBEL_DEVICE void add_whole_child(const FactorArguments<T>& arguments,
                                   const schedule::ChildLink& child, const Tile<T>& front) {
  constexpr int batch = 4;
  const Index* rows = arguments.rows_in_parent + child.map;
  const int size = static_cast<int>(schedule::triangle_size(child.updates));
  const T* last = arguments.arena + child.update_block + size - 1;
  const bool two_sides = arguments.rule.is_lu();
  for (int first = thread_index(); first < size; first += batch * thread_count()) {
    T lower[batch];
    T upper[batch];
    int i[batch];
    int j[batch];
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      // Counted from the end, the columns have 1, 2, 3, ... entries.
      const int e = min(first + b * thread_count(), size - 1);
      const auto odd = static_cast<float>(8 * e + 2);
      const int column = static_cast<int>(odd * rsqrtf(odd) - 1.0F) / 2;
      lower[b] = load_shared_by_blocks(last - e);
      upper[b] = two_sides ? load_shared_by_blocks(last + size - e) : T(0);
      i[b] = rows[child.updates - 1 - (e - column * (column + 1) / 2)];
      j[b] = rows[child.updates - 1 - column];
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      if (first + b * thread_count() >= size) break;
      front(i[b], j[b]) += lower[b];
      if (two_sides && i[b] != j[b]) front(j[b], i[b]) += upper[b];
    }
  }
}

/// The rows and columns of a child's update block that fall in a tile.
struct Overlap {
  Index first_row;
  Index end_row;
  Index first_column;
  Index end_column;
};

/// Adds one side of a child's update block, where it overlaps the tile. Lanes take rows and warps
/// take columns. `transposed` puts it in the tile's upper triangle.
template <int TileRows, class T>
CORBEL_DEVICE void add_overlap(const FactorArguments<T>& arguments,
                               const schedule::ChildLink& child, Overlap overlap, TilePlace place,
                               bool transposed, const Tile<T>& tile) {
  constexpr int rows_a_lane = TileRows / warp_size;
  constexpr int batch = 4;
  const Index* rows = arguments.rows_in_parent + child.map;
  const T* triangle =
      arguments.arena + child.update_block + place.side * schedule::triangle_size(child.updates);
  const int row_step = transposed ? tile.stride : 1;
  const int column_step = transposed ? 1 : tile.stride;

  const Index lane_row = overlap.first_row + lane_index();
  int row_offsets[rows_a_lane];
#pragma unroll
  for (int r = 0; r < rows_a_lane; ++r) {
    const Index i = min(lane_row + r * warp_size, overlap.end_row - 1);
    row_offsets[r] = (rows[i] - place.first_row) * row_step;
  }
  for (Index first = overlap.first_column + warp_index(); first < overlap.end_column;
       first += batch * warp_count()) {
    const auto is_stored = [&](int b, int r) {
      const Index i = lane_row + r * warp_size;
      const Index j = first + b * warp_count();
      return j < overlap.end_column && i < overlap.end_row && i >= j + place.side;
    };
    T values[batch][rows_a_lane];
    T* columns[batch];
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      const Index j = min(first + b * warp_count(), overlap.end_column - 1);
      const T* source = triangle + schedule::triangle_column(child.updates, j) + lane_row;
#pragma unroll
      for (int r = 0; r < rows_a_lane; ++r) {
        values[b][r] = is_stored(b, r) ? load_shared_by_blocks(source + r * warp_size) : T(0);
      }
      columns[b] = tile.data + (rows[j] - place.first_column) * column_step;
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) {
#pragma unroll
      for (int r = 0; r < rows_a_lane; ++r) {
        if (is_stored(b, r)) columns[b][row_offsets[r]] += values[b][r];
      }
    }
  }
}

/// Adds the children of a large front into a task's tile. Each warp looks over 32 children at a
/// time for those that reach the tile. `await_children` is called, by all threads, before any
/// update block is read, and must end in a barrier.
template <int TileRows, class T, class Await>
CORBEL_DEVICE void add_children(const FactorArguments<T>& arguments,
                                const schedule::FrontDescriptor& front, schedule::Task task,
                                TilePlace place, const Tile<T>& tile, Await await_children) {
  const bool both_sides = arguments.rule.is_lu() && task.kind == schedule::TaskKind::diagonal;
  Index first = 0;
  do {
    schedule::ChildLink mine;
    Overlap overlap{};
    if (first + lane_index() < front.children) {
      mine = arguments.children[front.first_child + first + lane_index()];
      const Index* splits = arguments.splits + mine.splits;
      overlap = {splits[task.row], splits[task.row + task.row_blocks], splits[task.column],
                 splits[task.column + 1]};
    }
    if (first == 0) await_children();
    unsigned reaching = __ballot_sync(all_lanes, overlap.first_row < overlap.end_row &&
                                                     overlap.first_column < overlap.end_column);
    for (; reaching != 0; reaching &= reaching - 1) {
      const int lane = __ffs(static_cast<int>(reaching)) - 1;
      const schedule::ChildLink child{from_lane(mine.update_block, lane), from_lane(mine.map, lane),
                                      0, from_lane(mine.updates, lane)};
      const Overlap part{from_lane(overlap.first_row, lane), from_lane(overlap.end_row, lane),
                         from_lane(overlap.first_column, lane),
                         from_lane(overlap.end_column, lane)};
#pragma unroll 1
      for (int mirror = 0; mirror <= static_cast<int>(both_sides); ++mirror) {
        add_overlap<TileRows>(arguments, child, part,
                              {place.first_row, place.first_column, place.side + mirror},
                              mirror != 0, tile);
      }
      __syncthreads();
    }
    first += warp_size;
  } while (first < front.children);
}

}  // namespace corbel::cuda
