// One row block (forward) or block column (backward) of a front, swept by a thread block, a tile at
// a time. The pivot blocks of a front form a chain, so all that a link needs is fetched before its
// wait ends: a tile into registers, and the inverted pivot block into shared memory.
#pragma once

#include "numeric/cuda/solve/front_sweep.cuh"

namespace corbel::cuda {

inline constexpr int sweep_threads = 256;

template <class T, bool Wide, Direction direction>
class BlockTask {
  static constexpr int block_size = schedule::block_size;
  static constexpr int steps = block_size / 4;
  /// Going back, this many last tiles are prefetched. Prefetching what no chain waits for only
  /// costs.
  static constexpr int urgent_tiles = 12;
  using Sweep = FrontSweep<T, Wide, direction, 1>;
  using Entries = typename Sweep::Sums::template Entries<steps>;

 public:
  struct Memory {
    /// They take turns, which saves a barrier a tile.
    T stages[2][block_size * vector_stride<Wide>];
    schedule::SweepTask task;
    /// Each thread's own entries. Last, since a card with too little shared memory does without.
    T pivot_block[steps][sweep_threads];
  };

  CORBEL_DEVICE BlockTask(const SweepArguments<T>& arguments, Memory& memory)
      : arguments_(arguments),
        memory_(memory),
        panel_(memory.task.front.panel),
        block_(memory.task.block),
        sweep_(arguments, memory.task.front, 8 * warp_index()) {}

  CORBEL_DEVICE void run() {
    if constexpr (direction == Direction::forward) {
      forward();
    } else {
      backward();
    }
  }

 private:
  CORBEL_DEVICE void forward() {
    const RowRange rows = rows_of(block_);
    const bool holds_pivots = block_ < panel_.pivot_blocks();
    const Index columns = min(block_, panel_.pivot_blocks());
    const auto route = sweep_.route(rows);
    if (holds_pivots) fetch_pivot_block();
    if (columns > 0) prefetch_tile(sweep_.tile(rows, 0));
    sweep_.start_forward(route, holds_pivots);
    for (Index k = 0; k < columns; ++k) {
      const Entries entries = load(sweep_.tile(rows, k));
      if (holds_pivots && k + 2 < columns) prefetch_tile(sweep_.tile(rows, k + 2));
      subtract(entries, arguments_.y, sweep_.eliminated(rows_of(k)), k + 1 == columns);
    }
    if (!holds_pivots) return sweep_.pass_on(route.place);
    divide();
    sweep_.publish_sums(arguments_.y, sweep_.eliminated(rows));
  }

  CORBEL_DEVICE void backward() {
    auto positions = sweep_.positions(rows_of(panel_.row_blocks() - 1));
    fetch_pivot_block();
    sweep_.start_backward(rows_of(block_));
    for (Index i = panel_.row_blocks() - 1; i > block_; --i) {
      const Entries entries = load(sweep_.tile(rows_of(i), block_));
      if (i - 2 > block_ && i - block_ < urgent_tiles)
        prefetch_tile(sweep_.tile(rows_of(i - 2), block_));
      const auto next_positions = sweep_.positions(rows_of(i - 1));
      subtract(entries, arguments_.x, positions, i - 1 == block_);
      positions = next_positions;
    }
    divide();
    sweep_.publish_sums(arguments_.x, positions);
  }

  [[nodiscard]] CORBEL_DEVICE RowRange rows_of(Index block) const {
    return {panel_.first_row(block), panel_.stored_row(block), panel_.block_rows(block)};
  }
  [[nodiscard]] CORBEL_DEVICE Entries load(const Operand<T>& matrix) const {
    return sweep_.sums.template load<steps>(matrix, 0);
  }
  CORBEL_DEVICE T* next_stage() { return memory_.stages[turn_ ^= 1]; }

  static CORBEL_DEVICE void prefetch_tile(const Operand<T>& tile) {
    constexpr int line = cache_line_bytes / sizeof(T);
    const int k = thread_index() / 4;
    if (k >= tile.columns) return;
    for (int i = thread_index() % 4 * line; i < tile.rows; i += 4 * line)
      prefetch(tile.data + k * tile.stride + i);
  }

  CORBEL_DEVICE void fetch_pivot_block() {
    if (!arguments_.holds_pivot_block) return;
    sweep_.sums.template for_each_term<steps, 1>(
        sweep_.tile(rows_of(block_), block_), 0,
        [&](int /*group*/, int step, const T* source, bool inside) {
          start_copy_of_one(&memory_.pivot_block[step][thread_index()], source, inside);
        });
    commit_copies();
  }

  CORBEL_DEVICE void subtract(const Entries& entries, const T* vectors,
                              const typename Sweep::Indices& rows, bool is_last) {
    T* stage = next_stage();
    sweep_.sums.stage_negated(stage, vectors, rows, is_last);
    __syncthreads();
    sweep_.sums.add_product(entries, stage, 0);
  }

  CORBEL_DEVICE void divide() {
    Entries entries;
    if (arguments_.holds_pivot_block) {
      await_copies<0>();
#pragma unroll
      for (int step = 0; step < steps; ++step)
        entries.at[0][step] = memory_.pivot_block[step][thread_index()];
    } else {
      entries = load(sweep_.tile(rows_of(block_), block_));
    }
    T* stage = next_stage();
    sweep_.stage_sums(stage);
    __syncthreads();
    sweep_.sums.add_product(entries, stage, 0);
  }

  const SweepArguments<T>& arguments_;
  Memory& memory_;
  const schedule::Panel& panel_;
  Index block_;
  Sweep sweep_;
  int turn_ = 0;
};

}  // namespace corbel::cuda
