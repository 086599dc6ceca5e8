// Names a stretch of host time, and the kernels launched in it, for NVIDIA's profilers.
#pragma once

#include <nvtx3/nvToolsExt.h>

namespace corbel::cuda {

class Range {
 public:
  explicit Range(const char* name) { nvtxRangePushA(name); }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range() { nvtxRangePop(); }
};

}  // namespace corbel::cuda
