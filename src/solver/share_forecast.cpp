#include "solver/share_forecast.hpp"

#include "numeric/cpu/footprint.hpp"
#include "symbolic/device_memory.hpp"

namespace corbel {

ShareForecast forecast_share(const distribution::Share& share, Device device, int scalar_bytes,
                             int threads, Offset /*gpu_limit*/) {
  const distribution::Forecast whole =
      distribution::forecast(share, scalar_bytes, [&](const Structure& structure) {
        if (device == Device::cpu)
          return cpu::predict_subtree_bytes(structure, scalar_bytes, threads);
        const Offset bytes = predict_gpu_factor_bytes(structure, scalar_bytes);
        return distribution::SubtreeBytes{bytes, bytes};
      });
  return {whole.factor_bytes, whole.share_bytes, whole.factor_bytes, whole.flops,
          whole.traffic_bytes};
}

}  // namespace corbel
