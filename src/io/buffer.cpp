#include "io/buffer.hpp"

#include <algorithm>
#include <cstring>

#include "core/system.hpp"

namespace corbel::io {

Array<char> read_all(const std::function<std::size_t(std::span<char>)>& read,
                     const Preview& preview) {
  // Holds any usual header.
  constexpr std::size_t first_size = 256 << 10;
  Array<char> bytes(first_size);
  std::size_t size = 0;
  while (const std::size_t count =
             read({bytes.data() + size, std::min(bytes.size() - size, longest_zlib_piece)})) {
    size += count;
    if (size < bytes.size()) continue;
    if (size == first_size && preview) preview(view(bytes));
    system::require_memory(2.0 * static_cast<double>(size), "decompressing more of the file");
    Array<char> larger;
    system::resize_large(larger, 2 * size);
    std::memcpy(larger.data(), bytes.data(), size);
    bytes = std::move(larger);
  }
  bytes.resize(size);
  if (size < first_size) bytes.shrink_to_fit();
  return bytes;
}

}  // namespace corbel::io
