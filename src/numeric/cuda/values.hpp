// From the caller's values to A in pattern order, on the device.
#pragma once

#include "core/pattern.hpp"
#include "numeric/cuda/rows.hpp"

namespace corbel::cuda {

class DeviceValueMap {
 public:
  DeviceValueMap(Context& context, const ValueMap& map) : starts_(context), sources_(context) {
    starts_.assign(map.starts, static_cast<Offset>(map.sources.size()));
    sources_.assign(map.sources, 2 * map.given);
  }

  [[nodiscard]] bool is_identity() const { return starts().empty() && sources().empty(); }
  [[nodiscard]] Offsets starts() const { return starts_.view(); }
  [[nodiscard]] Offsets sources() const { return sources_.view(); }

 private:
  DeviceOffsets starts_;
  DeviceOffsets sources_;
};

/// Fills `values` from `given`, through a map that is not the identity.
template <class T>
void gather_values(Context& context, const DeviceValueMap& map, const T* given, bool hermitian,
                   std::span<T> values);

/// a(i, i) += shift[i].
template <class T>
void shift_diagonal(Context& context, const CsrRows& rows, const double* shift, T* values);

}  // namespace corbel::cuda
