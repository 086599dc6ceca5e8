// The doctor's kernels. Each function enqueues one on the default stream.
#pragma once

#include <cuda_runtime.h>

namespace corbel::doctor {

/// More than any card's highest SM number.
inline constexpr int most_sms = 1024;

/// Writes the architecture that the running code was compiled for, as in sm_90. With a null
/// pointer it does nothing, which is how launches are timed.
cudaError_t launch_report_code(int* architecture);

/// Keeps busy all that it can get of `sms` SMs, for `steps`, and sets `reached[s]` for each SM s
/// that ran a block.
cudaError_t launch_census(int* reached, int sms, int steps);

}  // namespace corbel::doctor
