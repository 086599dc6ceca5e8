// Names a stretch of host time for NVIDIA's profilers. Without a CUDA toolkit it does nothing.
#pragma once

namespace corbel {

class TraceRange {
 public:
  explicit TraceRange(const char* name) noexcept;
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange();
};

}  // namespace corbel
