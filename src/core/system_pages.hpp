// Getting the pages of very large arrays quickly.
#pragma once

#include <cstddef>

namespace corbel::system {

/// Has `threads` threads take the page faults of a block that is about to be written in full, in
/// huge pages where the system has them. Threads that write to neighbouring places would clear each
/// huge page several times over. Changes no contents, and leaves all but very large blocks alone.
void fault_in(void* data, std::size_t bytes, int threads);

template <class Vector>
void reserve_faulted(Vector& vector, std::size_t size, int threads) {
  vector.reserve(size);
  fault_in(vector.data(), size * sizeof(typename Vector::value_type), threads);
}

template <class Vector>
void resize_faulted(Vector& vector, std::size_t size, int threads) {
  reserve_faulted(vector, size, threads);
  vector.resize(size);
}

}  // namespace corbel::system
