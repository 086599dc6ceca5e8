// The steps of a merge on a GPU.
#include "dense/spectral/cuda/enqueue.cuh"
#include "dense/spectral/kernels.hpp"

namespace corbel::cyclic::spectral {
namespace {

/// Small, because a merge has few roots, each a long loop, and they should reach every SM.
constexpr int threads = 128;

/// See `Alone`.
struct Warp {
  static constexpr Index size = cuda::warp_size;
  static constexpr int depth = 5;

  static CORBEL_DEVICE Index member() { return cuda::lane_index(); }
  static CORBEL_DEVICE double sum(double x) { return cuda::sum_over_lanes(x, size); }
  static CORBEL_DEVICE double product(double x) {
    for (int distance = 1; distance < size; distance *= 2) {
      x *= cuda::from_lane(x, member() ^ distance);
    }
    return x;
  }
};

template <class Job>
constexpr int threads_per_item = std::is_invocable_v<Job, Offset, Warp> ? Warp::size : 1;

template <class Job>
__global__ void each_item(const Job job) {
  const Offset item = (Offset{blockIdx.x} * threads + threadIdx.x) / threads_per_item<Job>;
  if (item >= job.size()) return;
  if constexpr (threads_per_item<Job> == 1) {
    job(item);
  } else {
    job(item, Warp{});
  }
}

}  // namespace

void run_on_gpu(CUstream_st* stream, const MergeJob& job) {
  std::visit(
      [&]<class Job>(const Job& step) {
        enqueue(each_item<Job>, {groups_of(threads / threads_per_item<Job>, step.size()), threads},
                stream, step);
      },
      job);
}

}  // namespace corbel::cyclic::spectral
