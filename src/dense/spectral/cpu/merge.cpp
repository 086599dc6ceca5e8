// The steps of a merge on a CPU.
#include "core/parallel.hpp"
#include "dense/spectral/kernels.hpp"

namespace corbel::cyclic::spectral {
namespace {

/// Items that make it worth waking a thread. Most jobs' items are loops, but an entry is not.
template <class Job>
constexpr Offset grain = 64;
template <>
constexpr Offset grain<FormVectors> = Offset{1} << 14;

}  // namespace

void run_on_cpu(const MergeJob& job) {
  std::visit(
      []<class Job>(const Job& step) {
        parallel_for(omp_get_max_threads(), step.size(), grain<Job>, step);
      },
      job);
}

}  // namespace corbel::cyclic::spectral
