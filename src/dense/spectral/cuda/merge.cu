// The steps of a merge on a GPU.
#include "dense/spectral/cuda/enqueue.cuh"
#include "dense/spectral/kernels.hpp"

namespace corbel::cyclic::spectral {
namespace {

/// Small, because a merge has few roots, each a long loop, and they should reach every SM.
constexpr int threads = 128;

/// A thread takes one item.
template <class Job>
__global__ void each_item(const Job job) {
  const Offset item = Offset{blockIdx.x} * threads + threadIdx.x;
  if (item < job.size()) job(item);
}

}  // namespace

void run_on_gpu(CUstream_st* stream, const MergeJob& job) {
  std::visit(
      [&]<class Job>(const Job& step) {
        enqueue(each_item<Job>, {groups_of(threads, step.size()), threads}, stream, step);
      },
      job);
}

}  // namespace corbel::cyclic::spectral
