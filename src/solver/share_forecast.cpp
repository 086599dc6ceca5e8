#include "solver/share_forecast.hpp"

#include <map>

#include "numeric/cpu/footprint.hpp"
#include "symbolic/distribution/gpu_plan.hpp"
#include "symbolic/schedule/hybrid_plan.hpp"

namespace corbel {
namespace {

using namespace distribution;

/// Moves to the host what a GPU has no room for.
void apply_limit(const Share& share, const GpuNeeds& needs, int scalar_bytes, int threads,
                 Offset limit, ShareForecast& result) {
  const GpuPlan plan = needs.plan(limit);
  std::map<const Structure*, SubtreeBytes> on_gpu;
  Offset kept = 0;
  Offset swept = 0;
  for (std::size_t k = 0; k < share.subtrees.size(); ++k) {
    const Structure& structure = *share.subtrees[k].structure;
    SubtreeBytes& bytes = on_gpu[&structure];
    if (plan.lodgings[k].kind == Lodging::Kind::resident) {
      bytes = gpu_subtree_bytes(structure, scalar_bytes);
    } else if (plan.lodgings[k].kind == Lodging::Kind::hybrid) {
      const auto hybrid = schedule::plan_hybrid(structure, scalar_bytes, plan.lodgings[k].bytes);
      bytes = {hybrid.device_bytes(), hybrid.record_bytes + hybrid.resident_bytes};
      result.host_bytes += hybrid.host_bytes();
    } else {
      result.host_bytes += cpu::predict_subtree_bytes(structure, scalar_bytes, threads).peak;
    }
    kept += bytes.kept;
    swept += plan.lodgings[k].kind == Lodging::Kind::hybrid ? bytes.peak : bytes.kept;
  }
  const Forecast top =
      forecast(share, scalar_bytes, [](const Structure&) { return SubtreeBytes{}; });
  const bool fronts_fit = kept + needs.front_bytes() <= limit;
  result.host_bytes +=
      top.factor_bytes - (fronts_fit ? std::min(top.factor_bytes, plan.unpromised) : 0);

  Offset peak = forecast(share, scalar_bytes, [&](const Structure& structure) {
                  return on_gpu.at(&structure);
                }).factor_bytes;
  // Sweeps take the workspace of all hybrid subtrees again.
  peak = std::max(peak, swept + std::min(top.kept_bytes, plan.unpromised));
  // A limit that is too small shows as a larger peak.
  result.factor_bytes = std::max(std::min(peak, limit), result.minimum_bytes);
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
