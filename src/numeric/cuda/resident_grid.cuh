// The grid of a kernel whose blocks take tasks by ticket until none are left.
#pragma once

#include <algorithm>

#include "kernels/launch.cuh"
#include "numeric/cuda/context.hpp"

namespace corbel::cuda {

/// Enough blocks to fill the card; any number would get every task done. Each has a `Memory`, which
/// `block_memory` finds by `spill_pointer`: in `spill` if the card has too little shared memory.
template <class Memory>
Grid resident_grid(const Context& context, Offset tasks, unsigned threads, int blocks_per_sm,
                   Buffer<std::byte>& spill, void*& spill_pointer) {
  const auto blocks =
      static_cast<unsigned>(std::min(tasks, Offset{blocks_per_sm} * context.multiprocessors()));
  const bool fits = std::cmp_less_equal(sizeof(Memory), context.shared_bytes_limit());
  spill_pointer = fits ? nullptr : spill.reserve(blocks * sizeof(Memory));
  return {blocks, threads, fits ? sizeof(Memory) : 0};
}

}  // namespace corbel::cuda
