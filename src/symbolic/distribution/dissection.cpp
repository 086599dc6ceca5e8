#include "symbolic/distribution/dissection.hpp"

#include "symbolic/distribution/proportional_mapping.hpp"

namespace corbel::distribution {
namespace {

/// Up to this factor above an even share, a second analysis is not worth its time.
constexpr double tolerated_imbalance = 1.5;

/// The mean of the two ratios.
double ratio(const Load& load, const Load& unit) {
  return (load.work / unit.work + load.memory / unit.memory) / 2;
}

}  // namespace

std::optional<Analysis> dissect_for_ranks(const Pattern& pattern, const AnalysisRequest& request,
                                          const Structure& structure, Ordering ordering,
                                          int ranks) {
  if (request.ordering != Ordering::automatic || ordering == Ordering::nested_dissection)
    return std::nullopt;
  const Mapping mapping = map_proportionally(structure, ranks, request.device);
  if (ratio(mapping.busiest, mapping.even) <= tolerated_imbalance) return std::nullopt;

  AnalysisRequest other = request;
  other.ordering = Ordering::nested_dissection;
  Analysis dissected = analyse_pattern(pattern, other);
  const Load busiest = map_proportionally(dissected.structure, ranks, request.device).busiest;
  if (ratio(busiest, mapping.busiest) >= 1) return std::nullopt;
  return dissected;
}

}  // namespace corbel::distribution
