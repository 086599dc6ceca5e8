// Runs a grid on the calling host thread, with its blocks, warps and lanes in a shuffled order.
#pragma once

#include <cstddef>
#include <cstdint>

#include <cuda_runtime.h>

namespace corbel::emulator {

struct Launch {
  AnyKernel kernel = nullptr;
  void (*invoke)(AnyKernel, const void*) = nullptr;
  const void* argument = nullptr;
  unsigned blocks = 0;
  unsigned threads = 0;
  std::size_t shared_bytes = 0;
  unsigned resident_blocks = 1;
  std::uint64_t seed = 0;
};

/// The same launch runs in the same order. Throws std::bad_alloc only before any thread has run.
void run(const Launch& launch);

}  // namespace corbel::emulator
