// Stands in for the GPU's kernels in a build without CUDA.
#include "dense/spectral/kernels.hpp"

namespace corbel::cyclic::spectral {
namespace {

[[noreturn]] void refuse() { throw DeviceError("this build of Corbel has no GPU support"); }

}  // namespace

void run_on_gpu(CUstream_st* /*stream*/, const MergeJob& /*job*/) { refuse(); }
void run_on_gpu(CUstream_st* /*stream*/, Type /*type*/, const ReductionJob& /*job*/) { refuse(); }

}  // namespace corbel::cyclic::spectral
