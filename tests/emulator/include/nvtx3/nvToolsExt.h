// Stands in for NVTX, which no profiler listens to here.
#pragma once

// NOLINTBEGIN(readability-identifier-naming)
inline int nvtxRangePushA(const char* /*name*/) { return 0; }
inline int nvtxRangePop() { return 0; }
// NOLINTEND(readability-identifier-naming)
