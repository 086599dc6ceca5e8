// What a cudssConfig_t points to: a value for each parameter.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "boundary.hpp"

namespace corbel::cudss {

/// Parameters have the numbers of 1.0. The one that only 0.7 has comes after them.
inline constexpr int use_matching = CUDSS_CONFIG_MEMORY_OPTIMIZATION_SETTING + 1;
inline constexpr int config_parameters = use_matching + 1;

}  // namespace corbel::cudss

struct cudssConfig {
  static constexpr auto kind = corbel::cudss::ObjectKind::config;
  static constexpr const char* name = "the config";

  /// An integer parameter.
  std::int64_t operator[](int parameter) const { return values[parameter]; }

  /// Those of a real parameter are its bits.
  std::array<std::int64_t, corbel::cudss::config_parameters> values{};
  std::vector<int> devices{};  ///< CUDSS_CONFIG_DEVICE_INDICES, if they were set
  /// CUDSS_CONFIG_HYBRID_DEVICE_MEMORY_LIMIT, by the GPU that was current when it was set.
  std::map<int, std::int64_t> memory_limits{};
};
