// Work whose vectors may not fit a GPU beside the factors.
#pragma once

#include <corbel/error.hpp>

#include "solver/ladder.hpp"

namespace corbel {

/// Runs `work`, and once more with hybrid memory if it runs out of a GPU's. It must begin by
/// ensuring the factors, and must not have overwritten its input when it fails.
template <class T, class Work>
auto with_room(Ladder<T>& ladder, Work&& work) {
  try {
    return work();
  } catch (const MemoryError&) {
    if (!ladder.make_room()) throw;
  }
  return work();
}

}  // namespace corbel
