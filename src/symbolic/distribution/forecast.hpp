// What each rank's part of a factorization costs if no pivot is delayed, known without running it.
#pragma once

#include <functional>

#include "symbolic/distribution/share.hpp"

namespace corbel::distribution {

/// The bytes of one subtree's factors on the rank's device.
struct SubtreeBytes {
  Offset peak = 0;
  Offset kept = 0;  ///< after Factors::release_update_block
};

struct Forecast {
  /// The device's peak: factors, fronts, update blocks and messages, but not A or vectors.
  Offset factor_bytes = 0;
  Offset kept_bytes = 0;   ///< what is left of that in the end
  Offset share_bytes = 0;  ///< the Share itself, in host memory
  /// Multiplications and additions of scalars, with the zeros that fronts are padded with.
  double flops = 0;
  /// Sent to other ranks during one factorization.
  Offset traffic_bytes = 0;
};

Forecast forecast(const Share& share, int scalar_bytes,
                  const std::function<SubtreeBytes(const Structure&)>& subtree_bytes);

}  // namespace corbel::distribution
