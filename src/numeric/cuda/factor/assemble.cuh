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

/// Adds those that fall in the tile. Begins with a barrier; another must follow.
template <class T>
CORBEL_DEVICE void add_entries(const FactorArguments<T>& arguments, EntryRange range,
                               TilePlace place, const Tile<T>& tile) {
  constexpr int batch = 2;
  __syncthreads();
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

/// A warp looks over 32 children at a time. This is the lane's, or an empty one.
template <class T>
CORBEL_DEVICE schedule::ChildLink child_of_lane(const FactorArguments<T>& arguments,
                                                const schedule::FrontDescriptor& front,
                                                Index first) {
  if (first + lane_index() >= front.children) return {};
  return arguments.children[front.first_child + first + lane_index()];
}

CORBEL_DEVICE schedule::ChildLink child_from_lane(const schedule::ChildLink& mine, int lane) {
  return {from_lane(mine.update_block, lane), from_lane(mine.map, lane), 0,
          from_lane(mine.updates, lane)};
}

/// The rows and columns of a child's update block that fall in a tile.
struct Overlap {
  Index first_row;
  Index end_row;
  Index first_column;
  Index end_column;

  [[nodiscard]] CORBEL_DEVICE int rows() const { return end_row - first_row; }
  [[nodiscard]] CORBEL_DEVICE int columns() const { return end_column - first_column; }
  [[nodiscard]] CORBEL_DEVICE Overlap of_lane(int lane) const {
    return {from_lane(first_row, lane), from_lane(end_row, lane), from_lane(first_column, lane),
            from_lane(end_column, lane)};
  }
};

/// Where entry (first_row, first_column) of one side of a child's update block would be.
template <class T>
CORBEL_DEVICE const T* overlap_corner(const FactorArguments<T>& arguments,
                                      const schedule::ChildLink& child, Overlap overlap, int side) {
  return arguments.arena + child.update_block + side * schedule::triangle_size(child.updates) +
         schedule::triangle_column(child.updates, overlap.first_column) + overlap.first_row;
}

/// How far a row's entry moves in j columns of a triangle, from a column of `height` entries.
CORBEL_DEVICE int triangle_step(Index height, int j) { return j * height - (j * (j + 1) >> 1); }

/// One warp starts to bring one side of an overlap into the cache.
template <class T>
CORBEL_DEVICE void prefetch_overlap(const FactorArguments<T>& arguments,
                                    const schedule::ChildLink& child, Overlap overlap, int side) {
  constexpr int line = cache_line_bytes / sizeof(T);
  const Index* rows = arguments.rows_in_parent + child.map;
  prefetch(rows + min(overlap.first_row + 4 * lane_index(), overlap.end_row - 1));
  prefetch(rows + min(overlap.first_column + 2 * lane_index(), overlap.end_column - 1));
  const T* corner = overlap_corner(arguments, child, overlap, side);
  for (int j = lane_index(); j < overlap.columns(); j += warp_size) {
    const T* column = corner + triangle_step(child.updates - overlap.first_column, j);
#pragma unroll 1
    for (int i = 0; i < overlap.rows() + line - 1; i += line) {
      prefetch(column + min(i, overlap.rows() - 1));
    }
  }
}

/// Adds one side of a child's update block, where it overlaps the tile. A lane takes `Down` rows
/// and a warp `Across` columns at a time. `transposed` puts it in the tile's upper triangle.
template <int Down, int Across, class T>
CORBEL_DEVICE void add_overlap(const FactorArguments<T>& arguments,
                               const schedule::ChildLink& child, Overlap overlap, TilePlace place,
                               bool transposed, const Tile<T>& tile) {
  const Index* rows = arguments.rows_in_parent + child.map + overlap.first_row;
  const Index* columns = arguments.rows_in_parent + child.map + overlap.first_column;
  const T* corner = overlap_corner(arguments, child, overlap, place.side);
  const int row_step = transposed ? tile.stride : 1;
  const int column_step = transposed ? 1 : tile.stride;
  const int origin = place.first_row * row_step + place.first_column * column_step;
#pragma unroll 1
  for (int top = lane_index(); top < overlap.rows(); top += Down * warp_size) {
    int row_offsets[Down];
    int ends[Down];  // of the columns that each row has in the triangle
#pragma unroll
    for (int r = 0; r < Down; ++r) {
      const int i = top + r * warp_size;
      const int in_triangle = overlap.first_row + i + 1 - place.side - overlap.first_column;
      row_offsets[r] = rows[min(i, overlap.rows() - 1)] * row_step - origin;
      ends[r] = i < overlap.rows() ? min(in_triangle, overlap.columns()) : 0;
    }
#pragma unroll 1
    for (int left = warp_index(); left < overlap.columns(); left += Across * warp_count()) {
      T values[Across][Down];
      Index targets[Across]{};
      const auto for_each = [&](auto visit) {
#pragma unroll
        for (int c = 0; c < Across; ++c) {
#pragma unroll
          for (int r = 0; r < Down; ++r) visit(c, r, left + c * warp_count());
        }
      };
      const auto target = [&](int c, int r) -> T& {
        return tile.data[targets[c] * column_step + row_offsets[r]];
      };
      for_each([&](int c, int r, int j) {
        const T* column = corner + (triangle_step(child.updates - overlap.first_column, j) + top);
        values[c][r] = j < ends[r] ? load_shared_by_blocks(column + r * warp_size) : T(0);
        if (r == 0) targets[c] = j < overlap.columns() ? columns[j] : 0;
      });
      // All sums come before any store, which the compiler could not move a load past.
      for_each([&](int c, int r, int j) { values[c][r] += j < ends[r] ? target(c, r) : T(0); });
      for_each([&](int c, int r, int j) {
        if (j < ends[r]) target(c, r) = values[c][r];
      });
    }
  }
}

/// Adds the entries of A and the children of a large front into a task's tile, which is cleared
/// first if `is_fresh`. `await_children` is called, by all threads, before any update block is
/// read, and must end in a barrier.
template <class T, class Await>
CORBEL_DEVICE void assemble_tile(const FactorArguments<T>& arguments,
                                 const schedule::FrontDescriptor& front, schedule::Task task,
                                 TilePlace place, const Tile<T>& tile, bool is_fresh,
                                 Await await_children) {
  const int sides = arguments.rule.is_lu() && task.kind == schedule::TaskKind::diagonal ? 2 : 1;
  const EntryRange entries = entry_range(arguments, front, task.column);
  Index first = 0;
  do {
    const schedule::ChildLink mine = child_of_lane(arguments, front, first);
    if (first == 0 && is_fresh) clear(tile);
    Overlap overlap{};
    if (first + lane_index() < front.children) {
      const Index* splits = arguments.splits + mine.splits;
      overlap = {splits[task.row], splits[task.row + task.row_blocks], splits[task.column],
                 splits[task.column + 1]};
    }
    if (first == 0) add_entries(arguments, entries, place, tile);
    unsigned reaching = __ballot_sync(all_lanes, overlap.rows() > 0 && overlap.columns() > 0);
    if (const int lane = warp_index(); (reaching >> lane & 1U) != 0) {
      const schedule::ChildLink child = child_from_lane(mine, lane);
      const Overlap part = overlap.of_lane(lane);
#pragma unroll 1
      for (int mirror = 0; mirror < sides; ++mirror) {
        prefetch_overlap(arguments, child, part, place.side + mirror);
      }
    }
    if (first == 0) await_children();
    for (; reaching != 0; reaching &= reaching - 1) {
      const int lane = __ffs(static_cast<int>(reaching)) - 1;
      const schedule::ChildLink child = child_from_lane(mine, lane);
      const Overlap part = overlap.of_lane(lane);
#pragma unroll 1
      for (int mirror = 0; mirror < sides; ++mirror) {
        const TilePlace side{place.first_row, place.first_column, place.side + mirror};
        if (max(part.rows(), part.columns()) <= warp_size) {
          add_overlap<1, 4>(arguments, child, part, side, mirror != 0, tile);
        } else {
          add_overlap<2, sizeof(T) <= 8 ? 8 : 4>(arguments, child, part, side, mirror != 0, tile);
        }
      }
      __syncthreads();
    }
    first += warp_size;
  } while (first < front.children);
}

}  // namespace corbel::cuda
