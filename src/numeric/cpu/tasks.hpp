// Shares the work of one front with the threads that have finished their own.
#pragma once

#include <algorithm>
#include <atomic>

#include "core/types.hpp"

namespace corbel::cpu {

constexpr Index pieces(Index count, Index size) { return (count + size - 1) / size; }

/// bound = max(bound, value), for a bound that threads share.
template <class T>
void raise_to(T& bound, T value) {
  const std::atomic_ref<T> shared(bound);
  T seen = shared.load(std::memory_order_relaxed);
  while (seen < value && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
}

/// Calls `body(task)` for each task in [0, count), which must not throw. If `shared`, the other
/// threads of the running team may take some.
template <class Body>
void for_each_task(bool shared, Index count, const Body& body) {
  if (!shared || count <= 1) {
    for (Index task = 0; task < count; ++task) body(task);
    return;
  }
  const auto tasks = static_cast<std::size_t>(count);  // Clang warns of a signed task loop
#pragma omp taskloop grainsize(1) default(shared)
  for (std::size_t task = 0; task < tasks; ++task) body(static_cast<Index>(task));
}

/// Calls `body(first, count)` on pieces of [begin, end), each `size` long but the last.
template <class Body>
void for_each_piece(bool shared, Index begin, Index end, Index size, const Body& body) {
  for_each_task(shared, pieces(end - begin, size), [&](Index task) {
    const Index first = begin + task * size;
    body(first, std::min(size, end - first));
  });
}

}  // namespace corbel::cpu
