// Memory as the emulated device hands it out: of the exact size, and full of junk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace corbel::emulator {

/// A NaN as a float and, twice over, as a double; far out of range as an index.
inline constexpr std::uint32_t junk_word = 0x7ffda5a5;

inline void fill_with_junk(void* memory, std::size_t bytes) {
  auto* place = static_cast<std::byte*>(memory);
  std::size_t k = 0;
  for (; k + sizeof junk_word <= bytes; k += sizeof junk_word) {
    std::memcpy(place + k, &junk_word, sizeof junk_word);
  }
  std::memcpy(place + k, &junk_word, bytes - k);
}

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};
using Memory = std::unique_ptr<void, Free>;

/// Aligned as cudaMalloc's is. Null if there is none to be had.
inline Memory allocate_junk(std::size_t bytes) {
  constexpr std::size_t alignment = 256;
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, bytes) != 0) return nullptr;
  fill_with_junk(memory, bytes);
  return Memory(memory);
}

}  // namespace corbel::emulator
