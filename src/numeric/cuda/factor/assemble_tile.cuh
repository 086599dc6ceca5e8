// Assembly of a task's tile. Most children overlap it in a few rows and columns, so the time goes
// to round trips to memory: one warp lists the overlaps, and several are then read at once.
#pragma once

#include "kernels/tile_product.cuh"
#include "numeric/cuda/factor/assemble.cuh"

namespace corbel::cuda {

/// The part of one side of a child's update block that falls in a tile.
template <class T>
struct alignas(16) Overlap {
  const T* corner;   ///< where the entry of its first row and column would be
  const Index* map;  ///< from its first row on, the rows in the parent
  Index height;      ///< of its first column in the update block
  Index shift;       ///< its first column less its first row
  std::uint16_t rows;
  std::uint16_t columns;
  std::uint16_t side;
  std::uint16_t transposed;  ///< whether it goes in the tile's upper triangle
};

template <class T>
struct OverlapList {
  /// The narrow ones, of at most 32 rows and columns, from the front; the wide ones from the back.
  Overlap<T> overlaps[warp_size];
  int narrow;
  int wide;
};

/// A thread's share of an overlap, on its way to the tile: `Down` rows, 32 apart, of `Across`
/// adjacent columns. Lanes take rows and warps take columns.
template <class T, int Down, int Across>
class OverlapShare {
 public:
  /// Only starts the loads: nothing here depends on what they return.
  CORBEL_DEVICE void load(const Overlap<T>& overlap, int first_row) {
    const int left = warp_index() * Across;
    const int top = first_row + lane_index();
    takes_part_ = left < overlap.columns;
    if (!takes_part_) return;
    transposed_ = overlap.transposed != 0;
#pragma unroll
    for (int r = 0; r < Down; ++r) {
      const int i = top + r * warp_size;
      const int end = min(i + 1 - overlap.side - overlap.shift, static_cast<int>(overlap.columns));
      widths_[r] = i < overlap.rows ? end - left : 0;
      if (i < overlap.rows) rows_[r] = load_shared_by_blocks(overlap.map + top + r * warp_size);
    }
    const Index* column_map = overlap.map + (overlap.shift + left);
    const T* column = overlap.corner + (triangle_step(overlap.height, left) + top);
#pragma unroll
    for (int c = 0; c < Across; ++c) {
      if (c < overlap.columns - left) columns_[c] = load_shared_by_blocks(column_map + c);
#pragma unroll
      for (int r = 0; r < Down; ++r) {
        if (c < widths_[r]) values_[c][r] = load_shared_by_blocks(column + r * warp_size);
      }
      column += overlap.height - left - c - 1;
    }
  }

  CORBEL_DEVICE void add_to(const Tile<T>& tile, TilePlace place) {
    if (!takes_part_) return;
    const int row_step = transposed_ ? tile.stride : 1;
    const int column_step = transposed_ ? 1 : tile.stride;
    const int origin = place.first_row * row_step + place.first_column * column_step;
    const auto for_each = [&](auto visit) {
#pragma unroll
      for (int e = 0; e < Across * Down; ++e) {
        const int c = e / Down;
        const int r = e % Down;
        T* target = tile.data + (rows_[r] * row_step - origin) + columns_[c] * column_step;
        visit(c < widths_[r], values_[c][r], target);
      }
    };
    // All sums come before any store, which the compiler could not move a load past.
    for_each([](bool exists, T& value, const T* target) { value += exists ? *target : T(0); });
    for_each([](bool exists, const T& value, T* target) {
      if (exists) *target = value;
    });
  }

 private:
  T values_[Across][Down]{};
  Index rows_[Down]{};
  Index columns_[Across]{};
  int widths_[Down]{};  ///< how many of the columns each row has in the child's triangle
  bool takes_part_ = false;
  bool transposed_ = false;
};

/// One warp lists a side of a child a lane. `mirror` asks for the side opposite the task's.
template <class T>
CORBEL_DEVICE void list_overlaps(const FactorArguments<T>& arguments, schedule::Task task,
                                 const schedule::ChildLink& child, int mirror,
                                 OverlapList<T>& list) {
  Index first_row = 0;
  Index first_column = 0;
  int rows = child.updates;
  int columns = child.updates;
  if (child.updates > 0 && task.kind != schedule::TaskKind::small_front) {
    const Index* splits = arguments.splits + child.splits;
    first_row = splits[task.row];
    first_column = splits[task.column];
    rows = splits[task.row + task.row_blocks] - first_row;
    columns = splits[task.column + 1] - first_column;
  }
  const bool reaches = rows > 0 && columns > 0;
  const bool is_wide = rows > warp_size || columns > warp_size;
  const unsigned narrow = __ballot_sync(all_lanes, reaches && !is_wide);
  const unsigned wide = __ballot_sync(all_lanes, reaches && is_wide);
  list.narrow = __popc(narrow);
  list.wide = __popc(wide);
  if (!reaches) return;
  const int rank = __popc((is_wide ? wide : narrow) & ((1U << lane_index()) - 1));
  const int side = task.side + mirror;
  list.overlaps[is_wide ? warp_size - 1 - rank : rank] = {
      arguments.arena + child.update_block + side * schedule::triangle_size(child.updates) +
          schedule::triangle_column(child.updates, first_column) + first_row,
      arguments.rows_in_parent + child.map + first_row,
      child.updates - first_column,
      first_column - first_row,
      static_cast<std::uint16_t>(rows),
      static_cast<std::uint16_t>(columns),
      static_cast<std::uint16_t>(side),
      static_cast<std::uint16_t>(mirror)};
}

/// A barrier follows each overlap.
template <class T>
CORBEL_DEVICE void add_overlaps(const OverlapList<T>& list, TilePlace place, const Tile<T>& tile) {
  constexpr int warps = tile_threads / warp_size;
  constexpr int together = sizeof(T) <= 8 ? 4 : 2;
  const int narrow = list.narrow;
  const int wide = list.wide;
#pragma unroll 1
  for (int first = 0; first < narrow; first += together) {
    OverlapShare<T, 1, warp_size / warps> shares[together];
#pragma unroll
    for (int s = 0; s < together; ++s) {
      if (first + s < narrow) shares[s].load(Overlap<T>(list.overlaps[first + s]), 0);
    }
#pragma unroll
    for (int s = 0; s < together; ++s) {
      if (first + s >= narrow) break;
      shares[s].add_to(tile, place);
      __syncthreads();
    }
  }
#pragma unroll 1
  for (int w = 0; w < wide; ++w) {
    constexpr int down = together / 2;
    const Overlap<T> overlap = list.overlaps[warp_size - 1 - w];
#pragma unroll 1
    for (int first_row = 0; first_row < overlap.rows; first_row += down * warp_size) {
      OverlapShare<T, down, schedule::block_size / warps> share;
      share.load(overlap, first_row);
      share.add_to(tile, place);
    }
    __syncthreads();
  }
}

/// Adds the entries of A and the children into a task's tile, which is cleared first if `is_fresh`.
/// `await_children` is called, by all threads, before any update block is read, and must end in a
/// barrier.
template <class T, class Await>
CORBEL_DEVICE void assemble_tile(const FactorArguments<T>& arguments,
                                 const schedule::FrontDescriptor& front, schedule::Task task,
                                 TilePlace place, const Tile<T>& tile, bool is_fresh,
                                 OverlapList<T>& list, Await await_children) {
  using schedule::TaskKind;
  const bool is_square = task.kind == TaskKind::diagonal || task.kind == TaskKind::small_front;
  const int mirrors = static_cast<int>(arguments.rule.is_lu() && is_square);
  // The last warp is the least likely to have entries to add.
  const bool lists = warp_index() == warp_count() - 1;
  for (Index first = 0;;) {
    schedule::ChildLink child;
    if (const Index c = first + (lane_index() >> mirrors); lists && c < front.children) {
      child = arguments.children[front.first_child + c];
    }
    const EntryRange entries =
        first == 0 ? entry_range(arguments, front, task.column) : EntryRange{};
    if (first == 0 && is_fresh) clear(tile);
    __syncthreads();
    if (lists) list_overlaps(arguments, task, child, lane_index() & mirrors, list);
    add_entries(arguments, entries, place, tile);
    await_children();
    add_overlaps(list, place, tile);
    first += warp_size >> mirrors;
    if (first >= front.children) break;
  }
}

}  // namespace corbel::cuda
