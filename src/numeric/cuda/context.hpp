// A stream and the device memory that is used on it.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include <cuda_runtime.h>

#include "numeric/executor.hpp"

namespace corbel::cuda {

/// Throws MemoryError or DeviceError, naming `action`, unless `status` is success.
void check(cudaError_t status, const char* action);

/// Makes a device the calling thread's current one while it lives.
class DeviceScope {
 public:
  explicit DeviceScope(int device) noexcept;
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  int previous_ = none;
};

/// The current device, the caller's stream on it, and an account of the memory held there.
class Context {
 public:
  explicit Context(const ExecutorSettings& settings);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] cudaStream_t stream() const { return settings_.stream; }
  void set_stream(cudaStream_t stream) { settings_.stream = stream; }
  [[nodiscard]] int threads() const { return settings_.threads; }
  /// For sizing grids that share out their work by tickets; never for covering an output.
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
  /// The most dynamic shared memory that one block may ask for.
  [[nodiscard]] int shared_bytes_limit() const { return shared_bytes_limit_; }
  [[nodiscard]] Offset held_bytes() const { return held_bytes_; }
  [[nodiscard]] Offset peak_bytes() const { return peak_bytes_; }

  /// Throws MemoryError, with the sizes, beyond the limit or the card's free memory.
  [[nodiscard]] void* allocate(std::size_t bytes);
  void release(void* memory, std::size_t bytes) noexcept;

  /// Whether kernels on this device can use the memory at full speed.
  [[nodiscard]] bool can_address(const void* pointer) const;
  /// Copies `columns` runs of `bytes`, which start a pitch apart, between any two kinds of memory.
  /// Waits only if the host could otherwise see the copy unfinished.
  void copy(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
            std::size_t bytes, std::size_t columns);

  /// Ordered on the stream; `host` is free for reuse on return.
  void upload(void* device, const void* host, std::size_t bytes);
  /// Waits for the stream.
  void download(void* host, const void* device, std::size_t bytes);
  /// Enqueues the download of a few numbers. They are at the returned address after the next wait
  /// for the stream, and until the next call.
  template <class T>
  const T* download_later(const T* device) {
    static_assert(sizeof(T) <= staging_bytes);
    return static_cast<const T*>(download_later(device, sizeof(T)));
  }
  /// Ordered on the stream.
  void fill(void* device, int byte, std::size_t bytes);
  void finish();

 private:
  static constexpr std::size_t staging_bytes = 2000;
  struct Staging;

  [[nodiscard]] bool has_allocator() const;
  [[nodiscard]] void* take_from_allocator(std::size_t bytes);
  [[nodiscard]] void* take_from_card(std::size_t bytes);
  const void* download_later(const void* device, std::size_t bytes);

  ExecutorSettings settings_;
  int device_ = 0;
  Staging* staging_ = nullptr;
  bool reads_pageable_memory_ = false;
  bool downloading_ = false;
  int multiprocessors_ = 0;
  int shared_bytes_limit_ = 0;
  Offset held_bytes_ = 0;
  Offset peak_bytes_ = 0;
};

/// An array in device memory. It only ever grows, so repeated work allocates nothing.
template <class T>
class Buffer {
 public:
  explicit Buffer(Context& context) : context_(&context) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { clear(); }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  /// Makes room for `count` elements. The contents are lost if it grows.
  T* reserve(std::size_t count) {
    if (count > capacity_) {
      clear();
      data_ = static_cast<T*>(context_->allocate(count * sizeof(T)));
      capacity_ = count;
    }
    return data_;
  }

  T* assign(std::span<const T> host) {
    context_->upload(reserve(host.size()), host.data(), host.size_bytes());
    return data_;
  }

  void clear() noexcept {
    if (data_ != nullptr) context_->release(std::exchange(data_, nullptr), capacity_ * sizeof(T));
    capacity_ = 0;
  }

 private:
  Context* context_;
  T* data_ = nullptr;
  std::size_t capacity_ = 0;
};

}  // namespace corbel::cuda
