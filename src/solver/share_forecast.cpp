#include "solver/share_forecast.hpp"

#include "numeric/cpu/footprint.hpp"
#include "symbolic/device_memory.hpp"
#include "symbolic/distribution/gpu_plan.hpp"

namespace corbel {
namespace {

using namespace distribution;

/// Moves to the host what a GPU has no room for.
void apply_limit(const Share& share, const GpuNeeds& needs, int scalar_bytes, int threads,
                 Offset limit, ShareForecast& result) {
  const GpuPlan plan = needs.plan(limit);
  Offset spilled = 0;
  Offset lodged = 0;
  for (std::size_t k = 0; k < share.subtrees.size(); ++k) {
    const Structure& structure = *share.subtrees[k].structure;
    const auto [kind, bytes] = plan.lodgings[k];
    lodged += bytes;
    if (kind == Lodging::Kind::host) {
      spilled += cpu::predict_subtree_bytes(structure, scalar_bytes, threads).peak;
    } else if (kind == Lodging::Kind::hybrid) {
      spilled += predict_hybrid_bytes(structure, scalar_bytes, bytes).host;
    }
  }
  const Offset top =
      forecast(share, scalar_bytes, [](const Structure&) { return SubtreeBytes{}; }).factor_bytes;
  const bool fronts_fit = needs.front_bytes() <= std::max(plan.unpromised, limit - lodged);
  spilled += fronts_fit ? std::max<Offset>(top - plan.unpromised, 0) : top;
  result.host_bytes += spilled;
  result.factor_bytes = std::min(result.factor_bytes, std::max(limit, result.minimum_bytes));
}

}  // namespace

ShareForecast forecast_share(const Share& share, Device device, int scalar_bytes, int threads,
                             Offset gpu_limit) {
  const Forecast whole = forecast(share, scalar_bytes, [&](const Structure& structure) {
    return device == Device::cpu ? cpu::predict_subtree_bytes(structure, scalar_bytes, threads)
                                 : gpu_subtree_bytes(structure, scalar_bytes);
  });
  ShareForecast result{whole.factor_bytes, whole.share_bytes, whole.factor_bytes, whole.flops,
                       whole.traffic_bytes};
  if (device == Device::cpu) return result;
  const GpuNeeds needs(share, scalar_bytes);
  result.minimum_bytes = std::min(needs.smallest_bytes(), whole.factor_bytes);
  if (gpu_limit > 0) apply_limit(share, needs, scalar_bytes, threads, gpu_limit, result);
  return result;
}

}  // namespace corbel
