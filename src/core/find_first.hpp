// A parallel search whose answer does not depend on timing.
#pragma once

#include <atomic>

#include "core/parallel.hpp"

namespace corbel {

/// The least i in [0, count) for which `matches(i)`, or `none`.
template <class Predicate>
Offset find_first(int threads, Offset count, Offset grain, Predicate&& matches) {
  std::atomic<Offset> first = count;
  parallel_chunks(threads, count, grain, [&](Offset begin, Offset end, int /*thread*/) {
    Offset known = first.load();
    if (known < begin) return;
    Offset i = begin;
    while (i < end && !matches(i)) ++i;
    while (i < end && i < known && !first.compare_exchange_weak(known, i)) {
    }
  });
  return first == count ? none : first.load();
}

}  // namespace corbel
