// A sweep as one launch. Each thread block takes a ticket, and with it a task that waits only for
// earlier tickets, which are held by blocks that already run.
#include "kernels/launch.cuh"
#include "numeric/cuda/solve/front_sweep.cuh"

namespace corbel::cuda {
namespace {

using schedule::block_size;
using schedule::Panel;
using schedule::SweepFront;

constexpr int sweep_threads = schedule::bundle_size * warp_size;

/// A whole front of at most 32 pivots, by one warp, 32 rows at a time.
template <class T, bool Wide>
class WarpTask {
  static constexpr int height = schedule::warp_front_pivots;

 public:
  static constexpr int staged_elements = height * vector_stride<T, Wide>;

  CORBEL_DEVICE WarpTask(const SweepArguments<T>& arguments, const SweepFront& front, T* stage)
      : arguments_(arguments), panel_(front.panel), sweep_(arguments, front, 0), stage_(stage) {
    constexpr int line = cache_line_bytes / sizeof(T);
    for (int i = lane_index() * line; i < panel_.pivots * panel_.height; i += warp_size * line) {
      prefetch(arguments.factors + panel_.start + i);
    }
  }

  CORBEL_DEVICE void forward() {
    if (panel_.pivots > 0) {
      sweep_.start_forward(pivot_rows());
      divide(sweep_.tile(pivot_rows(), 0));
      sweep_.publish_sums(arguments_.y, sweep_.eliminated(pivot_rows()));
      auto& strip = sweep_.strip;
      strip.for_each([&](int group, int v, T& y) { stage_[strip.staged(group, v)] = -y; });
    }
    for (int first = 0; first < panel_.updates; first += height) {
      const RowRange rows = update_rows(first);
      const auto destinations = sweep_.destinations(rows);
      sweep_.start_forward(rows);
      if (panel_.pivots > 0) multiply(sweep_.tile(rows, 0));
      sweep_.pass_on(destinations);
    }
  }

  CORBEL_DEVICE void backward() {
    if (panel_.pivots == 0) return;
    const auto own = sweep_.positions(pivot_rows());
    sweep_.start_backward(pivot_rows());
    // The last rows were solved first.
    for (int first = schedule::round_up(panel_.updates, height) - height; first >= 0;
         first -= height) {
      const RowRange rows = update_rows(first);
      sweep_.strip.stage_negated(stage_, arguments_.x, sweep_.positions(rows), long_pause);
      multiply(sweep_.tile(rows, 0).transposed());
    }
    divide(sweep_.tile(pivot_rows(), 0).transposed());
    sweep_.publish_sums(arguments_.x, own);
  }

 private:
  [[nodiscard]] CORBEL_DEVICE RowRange pivot_rows() const { return {0, 0, panel_.pivots}; }
  [[nodiscard]] CORBEL_DEVICE RowRange update_rows(int first) const {
    return {panel_.pivots + first, panel_.update_row + first, min(height, panel_.updates - first)};
  }

  CORBEL_DEVICE void multiply(const Operand<T>& matrix) {
    constexpr int steps = sizeof(T) <= 8 ? 4 : 2;
    __syncwarp();
    for (int first = 0; first < matrix.depth; first += 4 * steps) {
      sweep_.strip.add_product(sweep_.strip.template load<steps>(matrix, first), stage_, first);
    }
    __syncwarp();
  }

  CORBEL_DEVICE void divide(const Operand<T>& inverse) {
    sweep_.stage_sums(stage_);
    multiply(inverse);
  }

  const SweepArguments<T>& arguments_;
  const Panel& panel_;
  FrontSweep<T, Wide, height / 8> sweep_;
  T* stage_;
};

/// One row block (forward) or block column (backward) of a front, by a thread block, a tile at a
/// time. A tile's loads are in flight while the block waits for the vector that goes with it.
template <class T, bool Wide>
class BlockTask {
  static constexpr int stage_elements = block_size * vector_stride<T, Wide>;

 public:
  /// Two stages take turns, which saves a barrier a tile.
  static constexpr int staged_elements = 2 * stage_elements;

  CORBEL_DEVICE BlockTask(const SweepArguments<T>& arguments, const SweepFront& front, Index block,
                          T* stages)
      : arguments_(arguments),
        panel_(front.panel),
        block_(block),
        sweep_(arguments, front, 8 * warp_index()),
        stages_(stages) {}

  CORBEL_DEVICE void forward() {
    const RowRange rows = rows_of(block_);
    const bool holds_pivots = block_ < panel_.pivot_blocks();
    const Index columns = min(block_, panel_.pivot_blocks());
    const auto destinations = holds_pivots ? sweep_.eliminated(rows) : sweep_.destinations(rows);
    if (panel_.pivots > 0) prefetch_tile(sweep_.tile(rows, 0));
    sweep_.start_forward(rows);
    for (Index k = 0; k < columns; ++k) {
      const auto entries = load(sweep_.tile(rows, k));
      if (k + 1 < panel_.pivot_blocks()) prefetch_tile(sweep_.tile(rows, k + 1));
      subtract(entries, arguments_.y, sweep_.eliminated(rows_of(k)), k + 1 == columns);
    }
    if (!holds_pivots) return sweep_.pass_on(destinations);
    divide(sweep_.tile(rows, block_));
    sweep_.publish_sums(arguments_.y, destinations);
  }

  CORBEL_DEVICE void backward() {
    const RowRange rows = rows_of(block_);
    const auto own = sweep_.positions(rows);
    auto positions = sweep_.positions(rows_of(panel_.row_blocks() - 1));
    sweep_.start_backward(rows);
    for (Index i = panel_.row_blocks() - 1; i > block_; --i) {
      const auto entries = load(sweep_.tile(rows_of(i), block_).transposed());
      prefetch_tile(sweep_.tile(rows_of(i - 1), block_));
      const auto next_positions = sweep_.positions(rows_of(i - 1));
      subtract(entries, arguments_.x, positions, i - 1 == block_);
      positions = next_positions;
    }
    divide(sweep_.tile(rows, block_).transposed());
    sweep_.publish_sums(arguments_.x, own);
  }

 private:
  using Sweep = FrontSweep<T, Wide, 1>;
  using Entries = typename Sweep::Rows::template Entries<block_size / 4>;

  [[nodiscard]] CORBEL_DEVICE RowRange rows_of(Index block) const {
    return {panel_.first_row(block), panel_.stored_row(block), panel_.block_rows(block)};
  }
  [[nodiscard]] CORBEL_DEVICE Entries load(const Operand<T>& matrix) const {
    return sweep_.strip.template load<block_size / 4>(matrix, 0);
  }
  CORBEL_DEVICE T* next_stage() { return stages_ + (turn_ ^= 1) * stage_elements; }

  static CORBEL_DEVICE void prefetch_tile(const Operand<T>& tile) {
    constexpr int line = cache_line_bytes / sizeof(T);
    const int k = thread_index() / 4;
    if (k >= tile.depth) return;
    for (int i = thread_index() % 4 * line; i < tile.rows; i += 4 * line) {
      prefetch(tile.data + k * tile.depth_step + i);
    }
  }

  /// Only the task that is next in the chain polls hard; the rest would just crowd it out.
  CORBEL_DEVICE void subtract(const Entries& entries, const T* vectors,
                              const typename Sweep::Indices& rows, bool is_last) {
    T* stage = next_stage();
    sweep_.strip.stage_negated(stage, vectors, rows, is_last ? short_pause : long_pause);
    __syncthreads();
    sweep_.strip.add_product(entries, stage, 0);
  }

  CORBEL_DEVICE void divide(const Operand<T>& inverse) {
    const Entries entries = load(inverse);
    T* stage = next_stage();
    sweep_.stage_sums(stage);
    __syncthreads();
    sweep_.strip.add_product(entries, stage, 0);
  }

  const SweepArguments<T>& arguments_;
  const Panel& panel_;
  Index block_;
  Sweep sweep_;
  T* stages_;
  int turn_ = 0;
};

template <class T, bool Wide>
struct SweepMemory {
  /// Warps that work at once: all, unless their stages would outgrow a small card's shared memory.
  static constexpr int warps = Wide && sizeof(T) > 8 ? 4 : schedule::bundle_size;

  T stages[std::max(warps * WarpTask<T, Wide>::staged_elements,
                    BlockTask<T, Wide>::staged_elements)];
  SweepFront fronts[schedule::bundle_size];
  schedule::SweepTask task;
};

template <class T, bool Wide, Direction direction>
__global__ void __launch_bounds__(sweep_threads, Wide || sizeof(T) > 8 ? 2 : 4)
    sweep(const __grid_constant__ SweepArguments<T> arguments) {
  using Memory = SweepMemory<T, Wide>;
  Memory& memory = *shared_memory<Memory>();
  if (warp_index() == 0) {
    const unsigned ticket =
        from_lane(lane_index() == 0 ? atomicAdd(arguments.ticket, 1U) + 1 : 0, 0);
    const schedule::SweepTask task = arguments.tasks[ticket];
    if (lane_index() < max(task.bundled, 1)) {
      memory.fronts[lane_index()] =
          arguments
              .fronts[task.bundled > 0 ? arguments.bundles[task.front + lane_index()] : task.front];
    }
    if (lane_index() == 0) memory.task = task;
  }
  __syncthreads();

  const auto run = [](auto task) {
    direction == Direction::forward ? task.forward() : task.backward();
  };
  if (memory.task.bundled == 0) {
    run(BlockTask<T, Wide>(arguments, memory.fronts[0], memory.task.block, memory.stages));
  } else if (warp_index() < Memory::warps) {
    T* stage = memory.stages + warp_index() * WarpTask<T, Wide>::staged_elements;
    for (int f = warp_index(); f < memory.task.bundled; f += Memory::warps) {
      run(WarpTask<T, Wide>(arguments, memory.fronts[f], stage));
    }
  }
}

template <class T, bool Wide>
void launch_width(Context& context, Direction direction, const SweepArguments<T>& arguments,
                  std::size_t tasks) {
  const auto kernel = direction == Direction::forward ? sweep<T, Wide, Direction::forward>
                                                      : sweep<T, Wide, Direction::backward>;
  const Grid grid{static_cast<unsigned>(tasks), sweep_threads, sizeof(SweepMemory<T, Wide>)};
  check(launch(kernel, grid, context.stream(), arguments), "solving");
}

}  // namespace

template <class T>
void launch_sweep(Context& context, Direction direction, const SweepArguments<T>& arguments,
                  std::size_t tasks) {
  arguments.count > 1 ? launch_width<T, true>(context, direction, arguments, tasks)
                      : launch_width<T, false>(context, direction, arguments, tasks);
}

#define CORBEL_INSTANTIATE(T) \
  template void launch_sweep(Context&, Direction, const SweepArguments<OnDevice<T>>&, std::size_t);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
