// Checksums, for bytes that must be understood even over a transport that corrupts them.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace corbel::comm {

/// FNV-1a, for a few bytes.
inline std::uint64_t checksum(const void* data, std::size_t bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (std::size_t i = 0; i < bytes; ++i) {
    hash = (hash ^ static_cast<const unsigned char*>(data)[i]) * 0x100000001b3;
  }
  return hash;
}

/// For many bytes: independent lanes keep it as fast as memory. Each step is a bijection, so no
/// change of a single word is lost in its lane.
inline std::uint64_t long_checksum(const void* data, std::size_t bytes) {
  std::array<std::uint64_t, 4> lanes{};
  const auto* next = static_cast<const char*>(data);
  if (bytes < sizeof(lanes)) return checksum(next, bytes);
  for (; bytes >= sizeof(lanes); bytes -= sizeof(lanes)) {
    for (std::uint64_t& lane : lanes) {
      std::uint64_t word = 0;
      std::memcpy(&word, next, sizeof(word));
      next += sizeof(word);
      lane = std::rotl((lane ^ word) * 0x9e3779b97f4a7c15U, 29) + 1;
    }
  }
  return checksum(lanes.data(), sizeof(lanes)) ^ checksum(next, bytes);
}

}  // namespace corbel::comm
