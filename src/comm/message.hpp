// What ranks send each other.
#pragma once

#include <corbel/choices.hpp>

#include <cstddef>

namespace corbel::comm {

/// Where the buffers of an operation lie. On a device, the operation comes after the work already
/// on `stream`, and what is put on that stream after its end sees the result. The host may wait
/// for the stream meanwhile, so look-ahead gives communication a stream without the long updates.
struct Place {
  bool on_device = false;
  CUstream_st* stream = nullptr;
};

struct Outgoing {
  int to;
  const void* data;
  std::size_t bytes;
};

struct Incoming {
  int from;
  void* data;
  std::size_t bytes;
};

}  // namespace corbel::comm
