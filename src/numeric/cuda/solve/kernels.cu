// A sweep as two launches: warps on the low fronts, and thread blocks on the rest. In both, a block
// takes a ticket, and with it work that waits only for earlier tickets, whose blocks already run.
#include "kernels/launch.cuh"
#include "numeric/cuda/solve/block_task.cuh"
#include "numeric/cuda/solve/warp_task.cuh"

namespace corbel::cuda {
namespace {

constexpr int low_warps = 4;

/// Copies a record a word a lane, which takes one round trip and no registers to speak of.
template <class Record>
CORBEL_DEVICE void copy_by_warp(Record& to, const Record& from) {
  static_assert(sizeof(Record) <= warp_size * sizeof(int));
  if (const std::size_t at = lane_index() * sizeof(int); at < sizeof(Record)) {
    int word = 0;
    memcpy(&word, __builtin_assume_aligned(reinterpret_cast<const char*>(&from) + at, sizeof(int)),
           sizeof(int));
    memcpy(__builtin_assume_aligned(reinterpret_cast<char*>(&to) + at, sizeof(int)), &word,
           sizeof(int));
  }
}

template <class Task>
struct LowMemory {
  typename Task::Memory of_warp[low_warps];
  unsigned ticket;
};

/// A warp sweeps one low front.
template <class T, bool Wide, Direction direction>
__global__ void __launch_bounds__(low_warps* warp_size, Wide            ? 4
                                                        : sizeof(T) > 8 ? 6
                                                                        : 8)
    sweep_low_fronts(const __grid_constant__ SweepArguments<T> arguments) {
  using Task = WarpTask<T, Wide, direction>;
  auto& memory = *shared_memory<LowMemory<Task>>();
  if (thread_index() == 0) memory.ticket = atomicAdd(arguments.tickets, 1U) + 1;
  __syncthreads();
  const auto turn = static_cast<Index>(memory.ticket * low_warps + warp_index());
  if (turn >= arguments.low_front_count) return;
  const Index front = direction == Direction::forward ? turn : arguments.low_front_count - 1 - turn;
  typename Task::Memory& own = memory.of_warp[warp_index()];
  copy_by_warp(own.front, arguments.low_fronts[front]);
  __syncwarp();
  Task(arguments, own).run();
}

/// A thread block does one task.
template <class T, bool Wide, Direction direction>
__global__ void __launch_bounds__(sweep_threads, sizeof(T) > 8 ? 2
                                                 : Wide        ? 3
                                                               : 4)
    sweep_tiles(const __grid_constant__ SweepArguments<T> arguments) {
  using Task = BlockTask<T, Wide, direction>;
  auto& memory = *shared_memory<typename Task::Memory>();
  if (warp_index() == 0) {
    const unsigned ticket = lane_index() == 0 ? atomicAdd(arguments.tickets + 1, 1U) + 1 : 0;
    copy_by_warp(memory.task, arguments.tasks[from_lane(ticket, 0)]);
  }
  __syncthreads();
  Task(arguments, memory).run();
}

template <class T, bool Wide, Direction direction>
void launch_both(Context& context, SweepArguments<T> arguments) {
  using Memory = typename BlockTask<T, Wide, direction>::Memory;
  arguments.holds_pivot_block = std::cmp_less_equal(sizeof(Memory), context.shared_bytes_limit());
  const Grid tiles{
      static_cast<unsigned>(arguments.task_count), sweep_threads,
      sizeof(Memory) - (arguments.holds_pivot_block ? 0 : sizeof(Memory::pivot_block))};
  const Grid low{static_cast<unsigned>((arguments.low_front_count + low_warps - 1) / low_warps),
                 low_warps * warp_size, sizeof(LowMemory<WarpTask<T, Wide, direction>>)};
  for (const bool is_low : {direction == Direction::forward, direction != Direction::forward}) {
    const auto kernel =
        is_low ? sweep_low_fronts<T, Wide, direction> : sweep_tiles<T, Wide, direction>;
    check(launch(kernel, is_low ? low : tiles, context.stream(), arguments), "solving");
  }
}

template <class T, bool Wide>
void launch_width(Context& context, Direction direction, const SweepArguments<T>& arguments) {
  direction == Direction::forward ? launch_both<T, Wide, Direction::forward>(context, arguments)
                                  : launch_both<T, Wide, Direction::backward>(context, arguments);
}

}  // namespace

template <class T>
void launch_sweep(Context& context, Direction direction, const SweepArguments<T>& arguments) {
  arguments.count > 1 ? launch_width<T, true>(context, direction, arguments)
                      : launch_width<T, false>(context, direction, arguments);
}

#define CORBEL_INSTANTIATE(T) \
  template void launch_sweep(Context&, Direction, const SweepArguments<OnDevice<T>>&);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
