// Where the jobs run. A GPU's are only enqueued.
#pragma once

#include "dense/spectral/merge_jobs.hpp"
#include "dense/spectral/reduction_jobs.hpp"

namespace corbel::cyclic::spectral {

void run_on_cpu(const MergeJob& job);
void run_on_cpu(Type type, const ReductionJob& job);

void run_on_gpu(CUstream_st* stream, const MergeJob& job);
void run_on_gpu(CUstream_st* stream, Type type, const ReductionJob& job);

}  // namespace corbel::cyclic::spectral
