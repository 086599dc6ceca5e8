// A communication layer such as a user might write. Its processes are threads, and it has only the
// functions that Corbel needs.
#pragma once

#include <barrier>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace corbel::test {

struct ThreadWorld {
  explicit ThreadWorld(int size) : terms(size), meeting(size) {}

  std::vector<std::vector<std::int32_t>> terms;
  std::barrier<> meeting;
};

/// The communicator.
struct ThreadRank {
  ThreadWorld* world;
  int rank;
  /// For the device's functions.
  void (*copy)(void* to, const void* from, std::size_t bytes);
  bool corrupts = false;
};

/// The name by which the library is loaded.
const char* thread_layer();

}  // namespace corbel::test
