// Runs the cases on arrays in host memory.
#include <cstdlib>
#include <cstring>

#include "platform.hpp"

namespace corbel::test {

bool is_on_gpu() { return false; }
void* allocate(std::size_t bytes) { return std::malloc(bytes); }
void release(void* memory) { std::free(memory); }
void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
CUstream_st* make_stream() { return nullptr; }
void destroy_stream(CUstream_st* /*stream*/) {}

}  // namespace corbel::test
