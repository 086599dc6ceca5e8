// What one rank's share of a distributed factorization costs on its device.
#pragma once

#include <corbel/choices.hpp>

#include "symbolic/distribution/forecast.hpp"

namespace corbel {

/// Neither A nor vectors are counted.
struct ShareForecast {
  Offset factor_bytes = 0;  ///< the peak on the device, which may be the CPU
  /// What the host holds beyond that: the share, and for a GPU what does not fit it.
  Offset host_bytes = 0;
  Offset minimum_bytes = 0;  ///< the smallest limit under which a GPU works
  double flops = 0;
  Offset sent_bytes = 0;  ///< in one factorization
};

/// `scalar_bytes` is that of the factors. A `gpu_limit` of 0 is none.
ShareForecast forecast_share(const distribution::Share& share, Device device, int scalar_bytes,
                             int threads, Offset gpu_limit);

}  // namespace corbel
