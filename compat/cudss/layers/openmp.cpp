// The threading layer that clients look for by name. Corbel itself uses OpenMP directly.
#include <algorithm>

#include <cudss_threading_interface.h>
#include <omp.h>

#include "property.hpp"

namespace {

void parallel_for(int threads, int tasks, void* context, cudss_thr_func_t work) {
#pragma omp parallel for schedule(dynamic) num_threads(std::max(threads, 1))
  for (int task = 0; task < tasks; ++task) work(task, context);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
cudssThreadingInterface_t cudssThreadingInterface{[] { return omp_get_max_threads(); },
                                                  parallel_for, corbel::cudss::layer_property};
