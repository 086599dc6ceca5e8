// A front of at most 64 rows, assembled and factored whole in one block's shared memory.
#pragma once

#include "numeric/cuda/factor/pivot_store.cuh"

namespace corbel::cuda {

/// An odd stride lets rows, like columns, be read without bank conflicts.
constexpr int small_front_stride(int rows) { return rows | 1; }

template <class T>
CORBEL_DEVICE Tile<T> small_front_tile(T* memory, const schedule::FrontDescriptor& front) {
  const int rows = front.panel.rows();
  return {memory, small_front_stride(rows), rows, rows};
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
    const auto is_mine = [&](int b) { return first + b * thread_count() < size; };
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      if (is_mine(b)) lower[b] += front(i[b], j[b]);
      if (is_mine(b) && two_sides) upper[b] += front(j[b], i[b]);
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      // The second side has no diagonal: the first overwrites it.
      if (is_mine(b) && two_sides) front(j[b], i[b]) = upper[b];
      if (is_mine(b)) front(i[b], j[b]) = lower[b];
    }
  }
}

/// For a block of any size, whose front's children are done. Ends with a barrier.
template <class T>
CORBEL_DEVICE void assemble_small_front(const FactorArguments<T>& arguments,
                                        const schedule::FrontDescriptor& front, const Tile<T>& f) {
  const schedule::ChildLink* links = arguments.children + front.first_child;
  schedule::ChildLink next = front.children > 0 ? links[0] : schedule::ChildLink{};
  const EntryRange entries = entry_range(arguments, front, 0);
  clear(f);
  __syncthreads();
  add_entries(arguments, entries, {0, 0, 0}, f);
  __syncthreads();
  for (Index c = 0; c < front.children; ++c) {
    const schedule::ChildLink child = next;
    if (c + 1 < front.children) next = links[c + 1];
    add_whole_child(arguments, child, f);
    __syncthreads();
  }
}

/// Stores the trailing block. Lanes take rows and warps take columns.
template <class T>
CORBEL_DEVICE void store_small_update(const FactorArguments<T>& arguments,
                                      const schedule::FrontDescriptor& front, const Tile<T>& f) {
  const int p = front.panel.pivots;
  const int q = front.panel.updates;
  for (int side = 0; side < arguments.rule.sides(); ++side) {
    const int column_step = side == 0 ? f.stride : 1;
    for (int i = lane_index(); i < q; i += warp_size) {
      const T* from = side == 0 ? &f(p + i, p) : &f(p, p + i);
      T* to = arguments.arena + front.update_block + side * schedule::triangle_size(q) + i;
      const int end = min(q, (i | (warp_size - 1)) + 1);
#pragma unroll 4
      for (int j = warp_index(); j < end; j += warp_count()) {
        const T value = from[j * column_step];
        if (j <= i) to[triangle_step(q, j)] = value;
      }
    }
  }
}

template <class T>
CORBEL_DEVICE ColumnTarget<T> column_target(const FactorArguments<T>& arguments,
                                            const schedule::FrontDescriptor& front, Index column) {
  return {arguments.output, front.panel.tile(column, column), front.panel.stride(column),
          front.first_pivot + column * schedule::block_size, front.first_block + column};
}

}  // namespace corbel::cuda
