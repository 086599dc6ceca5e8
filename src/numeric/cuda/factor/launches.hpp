// Runs a list of tasks, each launch in the kernel that suits it.
#pragma once

#include <span>

#include "numeric/cuda/factor/kernels.hpp"

namespace corbel::cuda {

/// `arguments.tasks` is the whole list, and `arguments.ticket` the first of one for each launch.
template <class T>
void launch_all(Context& context, FactorArguments<T> arguments,
                std::span<const schedule::Launch> launches, Buffer<std::byte>& spill) {
  const schedule::Task* tasks = arguments.tasks;
  for (const schedule::Launch& part : launches) {
    arguments.tasks = tasks + part.first_task;
    arguments.task_count = part.tasks;
    part.small_rows > 0 ? launch_small_fronts(context, arguments, part.small_rows)
                        : launch_tasks(context, arguments, spill);
    ++arguments.ticket;
  }
}

}  // namespace corbel::cuda
