#include "numeric/cuda/context.hpp"

#include <corbel/error.hpp>
#include <corbel/options.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <string>

#include <fmt/core.h>

#include "core/log.hpp"
#include "core/system.hpp"
#include "numeric/cuda/executor.hpp"

namespace corbel::cuda {
namespace {

constexpr std::size_t page_bytes = 4096;
/// That of cudaMalloc.
constexpr std::size_t allocator_alignment = 256;
/// cudaMemcpy2D refuses more.
constexpr std::size_t largest_pitch = (std::size_t{1} << 31) - 1;

std::string in_units(std::size_t bytes) { return system::format_bytes(static_cast<double>(bytes)); }

/// The runtime also keeps each failure for cudaGetLastError, where the caller would find it.
bool succeeded(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

cudaPointerAttributes locate(const void* pointer) {
  cudaPointerAttributes attributes{};
  if (!succeeded(cudaPointerGetAttributes(&attributes, pointer))) attributes = {};
  return attributes;
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (succeeded(status)) return;
  const std::string message = fmt::format("GPU error ({}): {}", action, cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) {
    throw MemoryError(message + "; free some of the card's memory, or solve on the CPU");
  }
  if (status == cudaErrorNoKernelImageForDevice) {
    throw DeviceError(message + "; build Corbel again with -DCMAKE_CUDA_ARCHITECTURES=native");
  }
  throw DeviceError(message + "; check the card with nvidia-smi, or solve on the CPU");
}

DeviceScope::DeviceScope(int device) noexcept {
  // Setting the same device would replace a context that the caller made with the primary one.
  int current = device;
  if (succeeded(cudaGetDevice(&current)) && current != device && succeeded(cudaSetDevice(device))) {
    previous_ = current;
  }
}

DeviceScope::~DeviceScope() {
  if (previous_ != none) succeeded(cudaSetDevice(previous_));
}

/// A pinned page. Pinning takes longer than a small solve, so pages pass from context to context.
/// They are registered rather than allocated by CUDA, so that they outlive a reset of the device:
/// a page that is no longer pinned, or never was, only makes copies slower.
struct alignas(page_bytes) Context::Staging {
  alignas(16) std::array<std::byte, staging_bytes> now;
  alignas(16) std::array<std::byte, staging_bytes> later;
  Staging* next_spare;

  static Staging* take() {
    const std::lock_guard lock(mutex);
    if (spare != nullptr) return std::exchange(spare, spare->next_spare);
    auto* page = new Staging;
    succeeded(cudaHostRegister(page, sizeof(Staging), cudaHostRegisterPortable));
    return page;
  }

  void give_back() {
    const std::lock_guard lock(mutex);
    next_spare = std::exchange(spare, this);
  }

  static inline std::mutex mutex;
  static inline Staging* spare = nullptr;
};

Context::Context(const ExecutorSettings& settings) : settings_(settings) {
  check(cudaGetDevice(&device_), "starting");
  const auto attribute = [this](cudaDeviceAttr name) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, name, device_), "starting");
    return value;
  };
  multiprocessors_ = attribute(cudaDevAttrMultiProcessorCount);
  shared_bytes_limit_ = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  reads_pageable_memory_ = attribute(cudaDevAttrPageableMemoryAccessUsesHostPageTables) != 0;
  staging_ = Staging::take();
}

Context::~Context() {
  // After an exception a download may still be on its way to the page.
  if (downloading_) {
    const DeviceScope scope(device_);
    succeeded(cudaStreamSynchronize(stream()));
  }
  staging_->give_back();
}

void* Context::allocate(std::size_t bytes) {
  const auto held = static_cast<std::size_t>(held_bytes_);
  const auto limit = static_cast<std::size_t>(settings_.memory_limit);
  if (limit > 0 && bytes > limit - held) {
    throw MemoryError(
        fmt::format("the solver needs {} of GPU memory beyond the {} that it holds, and its memory "
                    "limit is {}; raise the limit, or use mixed precision",
                    in_units(bytes), in_units(held), in_units(limit)));
  }
  void* memory = has_allocator() ? take_from_allocator(bytes) : take_from_card(bytes);
  held_bytes_ += static_cast<Offset>(bytes);
  peak_bytes_ = std::max(peak_bytes_, held_bytes_);
  return memory;
}

bool Context::has_allocator() const {
  return settings_.allocator != nullptr && settings_.allocator->allocate;
}

void* Context::take_from_allocator(std::size_t bytes) {
  void* memory = settings_.allocator->allocate(bytes, stream());
  if (memory == nullptr) {
    cudaGetLastError();  // or the allocator's own failure would be taken for the next launch's
    throw MemoryError(
        fmt::format("the solver needs {} of GPU memory beyond the {} that it holds, and the "
                    "caller's allocator has none; enlarge its pool, or use mixed precision",
                    in_units(bytes), in_units(held_bytes_)));
  }
  if (reinterpret_cast<std::uintptr_t>(memory) % allocator_alignment != 0 || !can_address(memory)) {
    settings_.allocator->release(memory, bytes, stream());
    throw InputError(
        fmt::format("the allocator must return memory of the current GPU, aligned to {} bytes",
                    allocator_alignment));
  }
  return memory;
}

void* Context::take_from_card(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    std::size_t free = 0;
    std::size_t total = 0;
    cudaMemGetInfo(&free, &total);
    cudaGetLastError();
    throw MemoryError(
        fmt::format("the solver needs {} of GPU memory beyond the {} that it holds, and the card "
                    "has {} free of {}; free some, use mixed precision, or solve on the CPU",
                    in_units(bytes), in_units(held_bytes_), in_units(free), in_units(total)));
  }
  check(status, "allocating memory");
  return memory;
}

void Context::release(void* memory, std::size_t bytes) noexcept {
  const DeviceScope scope(device_);
  if (!has_allocator()) {
    succeeded(cudaFree(memory));
  } else {
    try {
      settings_.allocator->release(memory, bytes, stream());
    } catch (...) {
      write_log_line(LogLevel::warning, "the allocator threw while it released memory");
    }
  }
  if (settings_.releases != nullptr) ++*settings_.releases;
  held_bytes_ -= static_cast<Offset>(bytes);
}

bool Context::can_address(const void* pointer) const {
  const cudaPointerAttributes place = locate(pointer);
  return place.type == cudaMemoryTypeManaged ||
         (place.type == cudaMemoryTypeDevice && place.device == device_);
}

void Context::copy(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                   std::size_t bytes, std::size_t columns) {
  if (bytes == 0 || columns == 0) return;
  if (to_pitch == bytes && from_pitch == bytes) bytes *= std::exchange(columns, 1);
  const char* action = "copying an array";
  if (columns > 1 && std::max(to_pitch, from_pitch) <= largest_pitch) {
    check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, columns, cudaMemcpyDefault,
                            stream()),
          action);
  } else {
    for (std::size_t k = 0; k < columns; ++k) {
      check(cudaMemcpyAsync(static_cast<char*>(to) + k * to_pitch,
                            static_cast<const char*>(from) + k * from_pitch, bytes,
                            cudaMemcpyDefault, stream()),
            action);
    }
  }
  // The driver has taken its own copy of ordinary host memory, unless the card can read that.
  const cudaMemoryType source = locate(from).type;
  const bool source_is_free = source == cudaMemoryTypeDevice ||
                              (source == cudaMemoryTypeUnregistered && !reads_pageable_memory_);
  const cudaMemoryType target = locate(to).type;
  if (source_is_free && target == cudaMemoryTypeDevice) return;
  // In a capture nothing runs yet, so the host cannot see managed memory half copied.
  const bool is_managed = source == cudaMemoryTypeManaged || target == cudaMemoryTypeManaged;
  if (!is_managed || !is_capturing(stream())) finish();
}

void Context::upload(void* device, const void* host, std::size_t bytes) {
  copy(device, bytes, host, bytes, bytes, 1);
}

void Context::download(void* host, const void* device, std::size_t bytes) {
  const bool staged = bytes <= staging_bytes;
  if (bytes > 0) {
    check(cudaMemcpyAsync(staged ? staging_->now.data() : host, device, bytes, cudaMemcpyDefault,
                          stream()),
          "copying from the card");
  }
  finish();
  if (staged && bytes > 0) std::memcpy(host, staging_->now.data(), bytes);
}

const void* Context::download_later(const void* device, std::size_t bytes) {
  downloading_ = true;
  check(cudaMemcpyAsync(staging_->later.data(), device, bytes, cudaMemcpyDeviceToHost, stream()),
        "copying from the card");
  return staging_->later.data();
}

void Context::fill(void* device, int byte, std::size_t bytes) {
  if (bytes > 0) check(cudaMemsetAsync(device, byte, bytes, stream()), "clearing memory");
}

void Context::finish() {
  check(cudaStreamSynchronize(stream()), "running kernels");
  downloading_ = false;
}

}  // namespace corbel::cuda
