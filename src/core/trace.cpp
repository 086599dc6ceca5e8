#include "core/trace.hpp"

#ifdef CORBEL_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace corbel {

#ifdef CORBEL_NVTX
TraceRange::TraceRange(const char* name) noexcept { nvtxRangePushA(name); }
TraceRange::~TraceRange() { nvtxRangePop(); }
#else
TraceRange::TraceRange(const char* /*name*/) noexcept {}
TraceRange::~TraceRange() = default;
#endif

}  // namespace corbel
