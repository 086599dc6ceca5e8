// One task of the general factorization kernel.
//
// A tile is computed left-looking and written once: assemble it, subtract the products of all block
// columns to its left, and then factor it (on the diagonal), multiply it by its column's inverted
// pivot block (below) or store it as it is (in the update block). It takes each block column as
// soon as that is there, so tiles far to the right run ahead of the pivots without being told to.
#pragma once

#include "kernels/sync.cuh"
#include "kernels/tile_product.cuh"
#include "numeric/cuda/factor/assemble_tile.cuh"
#include "numeric/cuda/factor/small_front.cuh"

namespace corbel::cuda {

template <class T>
struct alignas(16) TaskMemory {
  TileMemory<T> tiles;
  OverlapList<T> overlaps;
  schedule::FrontDescriptor front;
  schedule::Task task;
  int ready_columns;
  /// The last level that this block has seen free to store its update blocks.
  Index free_level;
  bool has_task;
};

/// One thread takes the next ticket, and strikes out the waits that are over already.
template <class T>
CORBEL_DEVICE void take_task(const FactorArguments<T>& arguments, TaskMemory<T>& memory) {
  const auto ticket = static_cast<Offset>(atomicAdd(arguments.ticket, 1ULL));
  memory.has_task = ticket < arguments.task_count;
  if (!memory.has_task) return;
  const schedule::Task task = arguments.tasks[ticket];
  schedule::FrontDescriptor front = arguments.fronts[task.front];
  const int finished = load_acquire(arguments.finished_children + task.front);
  if (finished >= front.awaited_children) front.awaited_children = 0;
  if (front.level == memory.free_level) front.awaited_level = 0;
  memory.task = task;
  memory.front = front;
}

template <class T>
class TaskRunner {
  using Shape = TileShape<T>;
  using TaskKind = schedule::TaskKind;
  static constexpr Index block_size = schedule::block_size;
  static_assert(Shape::columns == block_size);
  static_assert(Shape::rows == schedule::tile_row_blocks(sizeof(T)) * block_size);
  static_assert(sizeof(PivotNotes<T, block_size>) <= sizeof(TileMemory<T>::right));

 public:
  CORBEL_DEVICE TaskRunner(const FactorArguments<T>& arguments, TaskMemory<T>& memory)
      : arguments_(arguments), memory_(memory), front_(memory.front), task_(memory.task) {}

  /// Runs the task in shared memory and announces it. A failed pivot changes none of that.
  CORBEL_DEVICE void run() {
    const bool small = task_.kind == TaskKind::small_front;
    const Tile<T> tile = small ? small_front_tile(memory_.tiles.left, front_) : task_tile();
    compute_tile(tile);
    if (small || task_.kind == TaskKind::diagonal) {
      auto* notes = reinterpret_cast<PivotNotes<T, block_size>*>(memory_.tiles.right);
      const int pivots = small ? front_.panel.pivots : tile.columns;
      factor_pivot_block<T, block_size>({tile, pivots, arguments_.rule, notes},
                                        column_target(arguments_, front_, task_.column));
      if (task_.is_final) await_level();
      if (small) store_small_update(arguments_, front_, tile);
    }
    announce();
  }

 private:
  [[nodiscard]] CORBEL_DEVICE Tile<T> task_tile() const {
    const schedule::Panel& panel = front_.panel;
    return {memory_.tiles.left, Shape::left_stride,
            panel.first_row(task_.row + task_.row_blocks) - panel.first_row(task_.row),
            panel.block_rows(task_.column)};
  }
  /// The side that this tile's side is multiplied with.
  [[nodiscard]] CORBEL_DEVICE int opposite_side() const {
    return arguments_.rule.is_lu() ? 1 - task_.side : 0;
  }
  /// Counts the finished block columns of a row block; its own pivot block is the last.
  [[nodiscard]] CORBEL_DEVICE int* finished_columns(int side, Index row_block) const {
    return arguments_.finished_columns + front_.progress + side * front_.panel.row_blocks() +
           row_block;
  }

  CORBEL_DEVICE void await(const int* counter, int target) const {
    if (thread_index() == 0 && target > 0)
      await_count(counter, target, &arguments_.output.tally->abort);
    __syncthreads();
  }
  CORBEL_DEVICE void await_children() const {
    await(arguments_.finished_children + task_.front, front_.awaited_children);
  }
  CORBEL_DEVICE void await_level() const {
    await(arguments_.finished_levels + max(front_.level - 1, 0), front_.awaited_level);
    if (thread_index() == 0) memory_.free_level = front_.level;
  }

  /// Waits until the tile's rows and columns have more than `done` block columns; returns how many.
  [[nodiscard]] CORBEL_DEVICE int await_columns(int done) const {
    if (warp_index() == 0) {
      unsigned complement = 0;
      if (const int lane = lane_index(); lane <= task_.row_blocks) {
        const int* counter = lane == task_.row_blocks
                                 ? finished_columns(opposite_side(), task_.column)
                                 : finished_columns(task_.side, task_.row + lane);
        complement =
            ~static_cast<unsigned>(await_count(counter, done + 1, &arguments_.output.tally->abort));
      }
      memory_.ready_columns = static_cast<int>(~max_over_warp(complement));
    }
    __syncthreads();
    return memory_.ready_columns;
  }

  /// Thread 0 goes on to take the next task meanwhile, so the last four raise a counter each.
  CORBEL_DEVICE void announce() const {
    const int turn = tile_threads - 1 - thread_index();
    int* counter = nullptr;
    if (turn >= 2) {
      if (turn == 2 && task_.is_final) counter = arguments_.finished_levels + front_.level;
      if (turn == 3 && task_.is_final && front_.parent != none) {
        counter = arguments_.finished_children + front_.parent;
      }
    } else if (task_.kind == TaskKind::diagonal && turn < arguments_.rule.sides()) {
      counter = finished_columns(turn, task_.row);
    } else if (task_.kind == TaskKind::below && turn < task_.row_blocks) {
      counter = finished_columns(task_.side, task_.row + turn);
    }
    __syncthreads();
    if (counter == nullptr) return;
    release_writes();
    atomicAdd(counter, 1);
  }

  /// The two words of a block column's signs; null if there are none.
  [[nodiscard]] CORBEL_DEVICE const unsigned* signs(Index block) const {
    const Method method = arguments_.rule.method;
    if (method != Method::ldlt && method != Method::ldlh) return nullptr;
    return arguments_.output.signs + 2 * Offset{front_.first_block + block};
  }

  /// The tile's rows, and the rows that are its columns, from a block column on.
  [[nodiscard]] CORBEL_DEVICE Operands<T> operands(Index block, const unsigned* with_signs) const {
    const schedule::Panel& panel = front_.panel;
    return {arguments_.output.side(task_.side) + panel.tile(task_.row, block),
            arguments_.output.side(opposite_side()) + panel.tile(task_.column, block),
            panel.stride(block),
            block_size,
            with_signs,
            arguments_.rule.conjugates()};
  }

  /// Everything but the factoring of a pivot block or small front, which it leaves in the tile.
  CORBEL_DEVICE void compute_tile(const Tile<T>& tile) {
    const schedule::Panel& panel = front_.panel;
    const TilePlace place{panel.first_row(task_.row), panel.first_row(task_.column), task_.side};
    const bool whole = arguments_.rule.is_lu() && task_.kind == TaskKind::diagonal;
    TileProduct<T> product(memory_.tiles, tile.rows, tile.columns,
                           task_.row == task_.column && !whole);
    const int blocks = min(static_cast<Index>(task_.column), panel.pivot_blocks());
    // Thousands of small products would each be rounded at the size of the assembled entry, so they
    // are summed first. Only the last block column, which is the one to wait for, follows assembly.
    const int early = blocks > 2 ? blocks - 1 : 0;
    int done = 0;
#pragma unroll 1
    for (int pass = early > 0 ? 0 : 1; pass < 2; ++pass) {
      if (pass == 1) {
        assemble_tile(arguments_, front_, task_, place, tile, early == 0, memory_.overlaps,
                      [this] { await_children(); });
        product.clear();
        if (blocks == 0 && task_.kind != TaskKind::update) break;
        // The sums are kept negated, since the tensor cores only add.
        product.for_each([&](int i, int j, T& sum) { sum = -tile(i, j); });
      }
      for (const int end = pass == 0 ? early : blocks; done < end;) {
        const int ready = min(await_columns(done), end);
        product.template add<false>(operands(done, signs(done)),
                                    panel.first_row(ready) - done * block_size);
        done = ready;
      }
      if (pass == 1 && task_.kind == TaskKind::update) return store_update(product, tile, place);
      product.for_each([&](int i, int j, const T& sum) { tile(i, j) = -sum; });
    }
    if (task_.kind == TaskKind::below) divide_by_pivot_block(product, tile);
  }

  CORBEL_DEVICE void store_update(TileProduct<T>& product, const Tile<T>& tile,
                                  TilePlace place) const {
    await_level();
    const Index q = front_.panel.updates;
    const Index row = place.first_row - front_.panel.pivots;
    const Index column = place.first_column - front_.panel.pivots;
    T* corner = arguments_.arena + front_.update_block + task_.side * schedule::triangle_size(q) +
                schedule::triangle_column(q, column) + row;
    product.for_each([&](int i, int j, const T& sum) {
      if (i < tile.rows && j < tile.columns && row + i >= column + j) {
        corner[triangle_step(q - column, j) + i] = -sum;
      }
    });
  }

  /// Stores X = F Gᴴ S, where G is the inverted pivot block of the opposite side.
  CORBEL_DEVICE void divide_by_pivot_block(TileProduct<T>& product, const Tile<T>& tile) const {
    await(finished_columns(opposite_side(), task_.column), task_.column + 1);
    const int padding = schedule::round_up(tile.columns, 8) - tile.columns;
    for (int i = thread_index(); i < padding * tile.stride; i += tile_threads)
      tile(i, tile.columns) = T(0);
    const unsigned* words = signs(task_.column);
    const unsigned low_signs = words != nullptr ? load_shared_by_blocks(words) : 0;
    const unsigned high_signs =
        words != nullptr && tile.columns > 32 ? load_shared_by_blocks(words + 1) : 0;
    product.clear();
    product.template add<true>(operands(task_.column, nullptr), tile.columns);

    T* stored = arguments_.output.side(task_.side) + front_.panel.tile(task_.row, task_.column);
    const int stride = front_.panel.stride(task_.column);
    unsigned largest = 0;
    product.for_each([&](int i, int j, const T& sum) {
      if (i >= tile.rows || j >= tile.columns) return;
      stored[j * stride + i] = negate_if((j < 32 ? low_signs : high_signs) >> (j % 32) & 1U, sum);
      largest = max(largest, size_key(sum));
    });
    tally_growth<T>(arguments_.output.tally, task_.side, largest);
  }

  const FactorArguments<T>& arguments_;
  TaskMemory<T>& memory_;
  const schedule::FrontDescriptor& front_;
  const schedule::Task& task_;
};

}  // namespace corbel::cuda
