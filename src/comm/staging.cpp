#include "comm/staging.hpp"

#include "comm/gpu.hpp"
#include "comm/transport.hpp"

namespace corbel::comm {

std::shared_ptr<void> Staging::borrow(std::size_t bytes) {
  // The driver copies up to 64 KiB of pageable memory about as fast as pinned memory.
  constexpr std::size_t small_bytes = std::size_t{64} << 10;
  // Two panels of 16,384 x 1,024 doubles, for look-ahead. Pinning more would cost over 150 ms.
  constexpr std::size_t most_pinned_parts = 64;

  if (bytes > small_bytes) {
    for (const std::shared_ptr<void>& block : pinned_) {
      if (block.use_count() == 1) return block;
    }
    if (pinned_.size() < most_pinned_parts) {
      if (auto block = gpu::allocate_pinned(part_bytes)) return pinned_.emplace_back(block);
    }
  }
  return std::shared_ptr<char[]>(new char[bytes]);
}

}  // namespace corbel::comm
