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
  assume_thread_count(tile_threads);
  TaskMemory<T>& memory = block_memory<TaskMemory<T>>(arguments.spill);
  if (thread_index() == 0) memory.free_level = none;
  for (;;) {
    if (thread_index() == 0) take_task(arguments, memory);
    __syncthreads();
    if (!memory.has_task) return;
    TaskRunner<T>(arguments, memory).run();
  }
}

/// The launch of fronts of at most `Rows` rows.
template <class T, int Rows>
struct SmallShape {
  static constexpr int threads = Rows == warp_size ? warp_size : 4 * warp_size;
  static constexpr std::size_t bytes =
      sizeof(PivotNotes<T, Rows>) + sizeof(T) * Rows * small_front_stride(Rows);
  /// As many as the shared memory of an SM holds, but with enough registers for a strip.
  static constexpr int blocks_per_sm = Rows == warp_size ? 16 : sizeof(T) <= 8 ? 5 : 2;
};

/// Block b factors the front of task b, and waits for nothing.
template <class T, int Rows>
__global__ void __launch_bounds__(SmallShape<T, Rows>::threads, SmallShape<T, Rows>::blocks_per_sm)
    run_small_fronts(const __grid_constant__ FactorArguments<T> arguments) {
  assume_thread_count(SmallShape<T, Rows>::threads);
  auto* notes = shared_memory<PivotNotes<T, Rows>>();
  const schedule::FrontDescriptor front = arguments.fronts[arguments.tasks[blockIdx.x].front];
  const Tile<T> tile = small_front_tile(reinterpret_cast<T*>(notes + 1), front);
  assemble_small_front(arguments, front, tile);
  factor_pivot_block<T, Rows>({tile, front.panel.pivots, arguments.rule, notes},
                              column_target(arguments, front, 0));
  store_small_update(arguments, front, tile);
}

template <class T, int Rows>
void launch_small_shape(Context& context, const FactorArguments<T>& arguments) {
  using Shape = SmallShape<T, Rows>;
  const Grid grid{static_cast<unsigned>(arguments.task_count), Shape::threads, Shape::bytes};
  check(launch(run_small_fronts<T, Rows>, grid, context.stream(), arguments),
        "factoring small fronts");
}

}  // namespace

template <class T>
void launch_tasks(Context& context, FactorArguments<T> arguments, Buffer<std::byte>& spill) {
  const Grid grid = resident_grid<TaskMemory<T>>(context, arguments.task_count, tile_threads,
                                                 tile_blocks_per_sm, spill, arguments.spill);
  check(launch(run_tasks<T>, grid, context.stream(), arguments), "factoring");
}

template <class T>
Offset spill_bytes(const Context& context) {
  constexpr Offset bytes = sizeof(TaskMemory<T>);
  if (bytes <= context.shared_bytes_limit()) return 0;
  return bytes * tile_blocks_per_sm * context.multiprocessors();
}

template <class T>
bool small_fronts_fit(const Context& context) {
  return std::cmp_less_equal(SmallShape<T, schedule::small_front_rows>::bytes,
                             context.shared_bytes_limit());
}

template <class T>
void launch_small_fronts(Context& context, const FactorArguments<T>& arguments, int rows) {
  rows <= warp_size ? launch_small_shape<T, warp_size>(context, arguments)
                    : launch_small_shape<T, schedule::small_front_rows>(context, arguments);
}

#define CORBEL_INSTANTIATE(T)                                                             \
  template void launch_tasks(Context&, FactorArguments<OnDevice<T>>, Buffer<std::byte>&); \
  template Offset spill_bytes<OnDevice<T>>(const Context&);                               \
  template bool small_fronts_fit<OnDevice<T>>(const Context&);                            \
  template void launch_small_fronts(Context&, const FactorArguments<OnDevice<T>>&, int);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
