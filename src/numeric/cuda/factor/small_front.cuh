// A front of at most 64 rows, assembled and factored whole in one block's shared memory.
#pragma once

#include "numeric/cuda/factor/pivot_store.cuh"

namespace corbel::cuda {

/// An odd stride lets rows, like columns, be read without bank conflicts.
CORBEL_ANYWHERE int small_front_stride(int rows) { return rows | 1; }

template <class T>
CORBEL_DEVICE Tile<T> small_front_tile(T* memory, const schedule::FrontDescriptor& front) {
  const int rows = front.panel.rows();
  return {memory, small_front_stride(rows), rows, rows};
}

/// `await_children` is as for `add_children`. Ends with a barrier.
template <class T, class Await>
CORBEL_DEVICE void assemble_small_front(const FactorArguments<T>& arguments,
                                        const schedule::FrontDescriptor& front, const Tile<T>& f,
                                        Await await_children) {
  const schedule::ChildLink* links = arguments.children + front.first_child;
  schedule::ChildLink next = front.children > 0 ? links[0] : schedule::ChildLink{};
  clear(f);
  add_entries(arguments, front, 0, {0, 0, 0}, f);
  await_children();
  for (Index c = 0; c < front.children; ++c) {
    const schedule::ChildLink child = next;
    if (c + 1 < front.children) next = links[c + 1];
    add_whole_child(arguments, child, f);
    __syncthreads();
  }
}

/// Stores F(p:, p:) - F(p:, :p) F(:p, p:). A warp takes 8 columns of a side at a time, and its
/// lanes their rows from the diagonal down.
template <class T>
CORBEL_DEVICE void store_small_update(const FactorArguments<T>& arguments,
                                      const schedule::FrontDescriptor& front, const Tile<T>& f) {
  constexpr int batch = sizeof(T) <= 8 ? 8 : 4;
  const int p = front.panel.pivots;
  const int q = front.panel.updates;
  for (int side = 0; side < arguments.rule.sides(); ++side) {
    const int row_step = side == 0 ? 1 : f.stride;
    const int column_step = side == 0 ? f.stride : 1;
    T* triangle = arguments.arena + front.update_block + side * schedule::triangle_size(q);
    for (int first = warp_index() * batch; first < q; first += warp_count() * batch) {
      int columns[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) columns[b] = (p + min(first + b, q - 1)) * column_step;
      for (int i = first + lane_index(); i < q; i += warp_size) {
        const T* row = f.data + (p + i) * row_step;
        T sums[batch];
#pragma unroll
        for (int b = 0; b < batch; ++b) sums[b] = row[columns[b]];
#pragma unroll 2
        for (int k = 0; k < p; ++k) {
          const T left = -row[k * column_step];
#pragma unroll
          for (int b = 0; b < batch; ++b) {
            sums[b] = multiply_add(left, f.data[k * row_step + columns[b]], sums[b]);
          }
        }
#pragma unroll
        for (int b = 0; b < batch; ++b) {
          if (first + b <= i) triangle[schedule::triangle_column(q, first + b) + i] = sums[b];
        }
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
