// For a build without a CUDA toolkit.
#include <cstring>

#include "device.hpp"

namespace corbel::cudss {

bool is_on_device(const void* /*pointer*/) { return false; }

CUstream_st* usable_stream(CUstream_st* /*stream*/) { return nullptr; }

bool is_capturing(CUstream_st* /*stream*/) { return false; }

void wait_if_pinned(const void* /*array*/, CUstream_st* /*stream*/) {}

void copy_bytes(void* to, const void* from, std::size_t bytes, CUstream_st* /*stream*/) {
  if (bytes > 0) std::memmove(to, from, bytes);
}

void fill_bytes(void* to, int byte, std::size_t bytes, CUstream_st* /*stream*/) {
  if (bytes > 0) std::memset(to, byte, bytes);
}

}  // namespace corbel::cudss
