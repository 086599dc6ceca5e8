// For a build without a CUDA toolkit.
#include <cstring>
#include <stdexcept>

#include "device.hpp"

namespace corbel::cudss {

bool has_gpu() { return false; }

int current_gpu() { return 0; }

bool is_on_device(const void* /*pointer*/) { return false; }

std::shared_ptr<void> allocate_on_device(std::size_t /*bytes*/) {
  throw std::runtime_error("this build of Corbel has no CUDA");
}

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
