// Steers the operator new of failing_new.cpp. What C libraries take by malloc is not covered.
#pragma once

#include <atomic>
#include <cstdint>

namespace corbel::test {

/// The allocation at which this is 0 fails.
inline std::atomic<std::int64_t> countdown = -1;
/// If set, only the allocations of threads that are marked count and fail.
inline std::atomic<bool> spares_unmarked = false;
inline thread_local bool is_marked = false;
inline std::atomic<std::int64_t> live_blocks = 0;

}  // namespace corbel::test
