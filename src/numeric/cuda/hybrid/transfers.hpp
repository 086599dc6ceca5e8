// What copies need if they are to run beside kernels: streams, events, and pinned host memory.
#pragma once

#include <cstddef>

#include "numeric/cuda/context.hpp"

namespace corbel::cuda {

/// A stream that is not ordered with the default one. It is waited for before it is destroyed.
class CopyStream {
 public:
  CopyStream();
  CopyStream(const CopyStream&) = delete;
  CopyStream& operator=(const CopyStream&) = delete;
  ~CopyStream();

  [[nodiscard]] cudaStream_t get() const { return stream_; }
  /// Between any two kinds of memory. A source in pageable memory holds up the host.
  void copy(void* to, const void* from, Offset bytes);
  void drain() noexcept;

 private:
  cudaStream_t stream_ = nullptr;
};

class Event {
 public:
  Event();
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event();

  void record(cudaStream_t stream);
  /// Later work on the stream waits for what came before the last `record`, if there was one.
  void hold(cudaStream_t stream) const;

 private:
  cudaEvent_t event_ = nullptr;
};

/// Host memory that is pinned if the system allows it. Pages are touched by several threads and
/// then registered, which is many times faster than cudaHostAlloc.
class PinnedBlock {
 public:
  PinnedBlock(Offset bytes, int threads);
  PinnedBlock(const PinnedBlock&) = delete;
  PinnedBlock& operator=(const PinnedBlock&) = delete;
  ~PinnedBlock();

  [[nodiscard]] std::byte* data() const { return data_; }
  /// Where kernels find it. Throws MemoryError if it could not be pinned.
  [[nodiscard]] std::byte* on_device() const;

 private:
  std::size_t alignment_;
  std::size_t bytes_;
  std::byte* data_;
  bool is_pinned_ = false;
};

}  // namespace corbel::cuda
