#include "numeric/cuda/factor/kernels.hpp"

#include "numeric/cuda/factor/task.cuh"
#include "numeric/cuda/resident_grid.cuh"

namespace corbel::cuda {
namespace {

constexpr int tile_blocks_per_sm = 2;

/// Blocks take tasks by ticket until none are left. A task waits only for earlier tickets, which
/// are held by blocks that already run, so the launch ends however few blocks are resident.
template <class T>
__global__ void __launch_bounds__(tile_threads, tile_blocks_per_sm)
    run_tasks(const __grid_constant__ FactorArguments<T> arguments) {
  TaskMemory<T>& memory = block_memory<TaskMemory<T>>(arguments.spill);
  for (;;) {
    if (thread_index() == 0) {
      const auto ticket = static_cast<Offset>(atomicAdd(arguments.ticket, 1ULL));
      memory.has_task = ticket < arguments.task_count;
      if (memory.has_task) {
        memory.task = arguments.tasks[ticket];
        memory.front = arguments.fronts[memory.task.front];
      }
    }
    __syncthreads();
    if (!memory.has_task) return;
    TaskRunner<T>(arguments, memory).run();
  }
}

constexpr int most_small_threads = 128;

template <class T>
std::size_t small_front_bytes(int rows) {
  return sizeof(PivotNotes<T>) + sizeof(T) * rows * small_front_stride(rows);
}

/// Block b factors the front of task b, and waits for nothing.
template <class T>
__global__ void __launch_bounds__(most_small_threads, 6)
    run_small_fronts(const __grid_constant__ FactorArguments<T> arguments) {
  auto* notes = shared_memory<PivotNotes<T>>();
  const schedule::FrontDescriptor front = arguments.fronts[arguments.tasks[blockIdx.x].front];
  const Tile<T> tile = small_front_tile(reinterpret_cast<T*>(notes + 1), front);
  assemble_small_front(arguments, front, tile, [] { __syncthreads(); });
  factor_pivot_block<T>({tile, front.panel.pivots, arguments.rule, notes},
                        column_target(arguments, front, 0));
  __syncthreads();
  store_small_update(arguments, front, tile);
}

}  // namespace

template <class T>
void launch_tasks(Context& context, FactorArguments<T> arguments, Buffer<std::byte>& spill) {
  const Grid grid = resident_grid<TaskMemory<T>>(context, arguments.task_count, tile_threads,
                                                 tile_blocks_per_sm, spill, arguments.spill);
  check(launch(run_tasks<T>, grid, context.stream(), arguments), "factoring");
}

template <class T>
bool small_fronts_fit(const Context& context) {
  return std::cmp_less_equal(small_front_bytes<T>(schedule::small_front_rows),
                             context.shared_bytes_limit());
}

template <class T>
void launch_small_fronts(Context& context, const FactorArguments<T>& arguments, int rows) {
  const Grid grid{static_cast<unsigned>(arguments.task_count),
                  static_cast<unsigned>(rows <= warp_size ? warp_size : most_small_threads),
                  small_front_bytes<T>(rows)};
  check(launch(run_small_fronts<T>, grid, context.stream(), arguments), "factoring small fronts");
}

#define CORBEL_INSTANTIATE(T)                                                             \
  template void launch_tasks(Context&, FactorArguments<OnDevice<T>>, Buffer<std::byte>&); \
  template bool small_fronts_fit<OnDevice<T>>(const Context&);                            \
  template void launch_small_fronts(Context&, const FactorArguments<OnDevice<T>>&, int);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
