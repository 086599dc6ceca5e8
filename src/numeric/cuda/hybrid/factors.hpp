// Factors that keep in host memory what a GPU has no room for.
#pragma once

#include <memory>

#include "numeric/cuda/factors.hpp"

namespace corbel::cuda {

/// `entries` may be in host memory or the device's. Vectors are in the device's, and at most
/// `sweep_width` at a time. Nothing can be captured in a graph. Pivoting is local: but for
/// Cholesky, a request to delay pivots throws MemoryError.
template <class T>
class HybridFactors : public Factors<T> {
 public:
  /// Of factors and update blocks; 0 if all of them fit the device.
  [[nodiscard]] virtual Offset host_bytes() const = 0;
};

/// Takes at most `device_bytes` of the context, from the first `factor` on. Throws MemoryError if
/// that is less than `smallest_hybrid_bytes` (symbolic/device_memory.hpp).
template <class T>
std::unique_ptr<HybridFactors<T>> make_hybrid_factors(Context& context,
                                                      std::shared_ptr<const Structure> structure,
                                                      Offset device_bytes);

}  // namespace corbel::cuda
