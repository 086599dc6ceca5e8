// The caller's arrays and streams. Without a GPU, every array is the host's and there is no stream.
#pragma once

#include <cstddef>
#include <memory>

struct CUstream_st;

namespace corbel::cudss {

bool has_gpu();
/// CUDA's number for it; 0 where there is none.
int current_gpu();

bool is_on_device(const void* pointer);
/// On the current GPU.
std::shared_ptr<void> allocate_on_device(std::size_t bytes);

/// The stream, or null where there is no GPU for it to belong to.
CUstream_st* usable_stream(CUstream_st* stream);

/// Whether work on the stream is being recorded in a CUDA graph.
bool is_capturing(CUstream_st* stream);

/// Waits for the stream if the array is in pinned host memory, where earlier work may still use it.
/// A failure, here and below, is a std::runtime_error.
void wait_if_pinned(const void* array, CUstream_st* stream);

/// Both follow the stream's earlier work on their arrays, and are complete on return.
void copy_bytes(void* to, const void* from, std::size_t bytes, CUstream_st* stream);
void fill_bytes(void* to, int byte, std::size_t bytes, CUstream_st* stream);

}  // namespace corbel::cudss
