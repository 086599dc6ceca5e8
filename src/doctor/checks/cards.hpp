// Facts about cards, and the names of CUDA's versions.
#pragma once

#include <string>

#include "doctor/host/keys.hpp"

namespace corbel::doctor {

inline constexpr int oldest_capability = 75;

/// Single-precision lanes, which NVIDIA counts as cores.
constexpr int lanes_per_sm(int capability) {
  return capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128;
}

/// 12040 is "12.4".
inline std::string cuda_name(int version) {
  return std::to_string(version / 1000) + '.' + std::to_string(version % 1000 / 10);
}

/// 120604 is "12.6.4".
inline std::string cublas_name(int version) {
  return std::to_string(version / 10000) + '.' + std::to_string(version / 100 % 100) + '.' +
         std::to_string(version % 100);
}

/// The key for the card in use.
template <class T>
Key<T> in_use(const Readings& readings, Key<T> key) {
  return key.at(readings.count(key::card_in_use));
}

}  // namespace corbel::doctor
