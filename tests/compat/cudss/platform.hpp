// Where a test program keeps a client's arrays: on the host, an emulated GPU or a real one.
#pragma once

#include <cstddef>

struct CUstream_st;

namespace corbel::test {

bool is_on_gpu();
void* allocate(std::size_t bytes);
void release(void* memory);
/// Complete on return.
void copy(void* to, const void* from, std::size_t bytes);

/// Null on the host.
CUstream_st* make_stream();
void destroy_stream(CUstream_st* stream);

}  // namespace corbel::test
