// What communication asks of the current GPU. gpu/ holds the choices, made when linking.
#pragma once

#include <corbel/choices.hpp>

#include <cstddef>
#include <memory>
#include <string>

namespace corbel::comm::gpu {

/// 0 without a driver.
int count() noexcept;
int current();
void select(int device);
/// The current GPU's place on its host's bus.
std::string bus_id();

std::shared_ptr<void> allocate(std::size_t bytes);
/// Null if the system refuses.
std::shared_ptr<void> allocate_pinned(std::size_t bytes);
/// A stream that waits for no other.
std::shared_ptr<CUstream_st> make_stream();

/// Between any two kinds of memory, ordered on the stream.
void copy(void* to, const void* from, std::size_t bytes, CUstream_st* stream);
void finish(CUstream_st* stream);
bool is_finished(CUstream_st* stream);

inline void copy_and_finish(void* to, const void* from, std::size_t bytes, CUstream_st* stream) {
  copy(to, from, bytes, stream);
  finish(stream);
}

}  // namespace corbel::comm::gpu
