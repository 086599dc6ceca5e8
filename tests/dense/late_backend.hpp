// A back end that shows on a CPU what would go wrong on a GPU. Its addresses fault if the host uses
// them, its new memory is NaN, and its queues run only when they must, in either order that their
// waits allow. Its blocks are tiny, so that small matrices take many steps.
#pragma once

#include "dense/backend.hpp"

namespace corbel::test {

std::unique_ptr<cyclic::Backend> make_late_backend(std::uint64_t seed);

/// On the calling thread: how many more allocations succeed, if that is not negative.
inline thread_local int late_allocations_left = -1;
/// On the calling thread: how often the host has waited for a queue.
inline thread_local int late_waits = 0;

}  // namespace corbel::test
