// A stand-in for NCCL among threads, on the emulator's memory. A group of operations returns only
// when all are matched, as if the caller waited for its stream, so a wrong order shows as a hang.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <vector>

struct FakeNcclWorld {
  struct Offer {
    const void* data;
    std::size_t bytes;
    bool* is_taken;
  };

  explicit FakeNcclWorld(int ranks) : size(ranks), offers(size * size) {}

  int size;
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<std::deque<Offer>> offers;  ///< by sender, and then by receiver
};

struct ncclComm {  // NOLINT(readability-identifier-naming)
  FakeNcclWorld* world;
  int rank;
};
