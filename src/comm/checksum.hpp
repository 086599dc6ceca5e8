// FNV-1a, for the few bytes that must be understood even over a transport that corrupts them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace corbel::comm {

inline std::uint64_t checksum(const void* data, std::size_t bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (std::size_t i = 0; i < bytes; ++i) {
    hash = (hash ^ static_cast<const unsigned char*>(data)[i]) * 0x100000001b3;
  }
  return hash;
}

}  // namespace corbel::comm
