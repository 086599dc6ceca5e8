// The emulated device's memory, attributes and launches, checked as strictly as CUDA checks them.
#include <array>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include <cuda_runtime.h>

#include "emulator/control.hpp"
#include "junk.hpp"
#include "scheduler.hpp"
#include "streams.hpp"

namespace corbel::emulator {
namespace {

constexpr std::size_t device_bytes = std::size_t{8} << 30;
constexpr std::size_t shared_bytes_without_asking = std::size_t{48} << 10;
constexpr unsigned most_threads = 1024;

/// Several devices share one memory, and differ only in their numbers.
thread_local int current_device = 0;

struct Allocation {
  Memory memory;
  std::size_t bytes = 0;
  int device = current_device;
};

struct Device {
  std::mutex mutex;
  Settings settings;
  Counts counts;
  /// Since the settings were made.
  std::int64_t allocations = 0;
  std::uint64_t launches = 0;
  std::map<std::uintptr_t, Allocation> memory;
  std::map<std::uintptr_t, Allocation> pinned;  ///< without `memory` if it is only registered
  std::map<AnyKernel, std::size_t> shared_bytes_allowed;

  [[nodiscard]] std::size_t free_bytes() const {
    const std::int64_t all = settings.memory_bytes < 0 ? device_bytes : settings.memory_bytes;
    return std::max<std::int64_t>(all - counts.live_bytes, 0);
  }

  /// The bytes from `pointer` to the end of its allocation: 0 for host memory.
  [[nodiscard]] std::size_t room(const void* pointer) const { return room_in(memory, pointer); }
  [[nodiscard]] bool is_pinned(const void* pointer) const { return room_in(pinned, pointer) > 0; }

  static std::size_t room_in(const std::map<std::uintptr_t, Allocation>& all, const void* pointer) {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    auto found = all.upper_bound(address);
    if (found == all.begin()) return 0;
    --found;
    const std::uintptr_t end = found->first + found->second.bytes;
    return address < end ? end - address : 0;
  }
};

/// The one device, for as long as this lives.
class Locked {
 public:
  Device* operator->() const { return &device(); }

 private:
  static Device& device() {
    static Device instance;
    return instance;
  }
  std::lock_guard<std::mutex> lock_{device().mutex};
};

thread_local cudaError_t last_error = cudaSuccess;

Settings exchange_settings(const Settings& settings) {
  const Locked device;
  device->allocations = 0;
  device->launches = 0;
  return std::exchange(device->settings, settings);
}

cudaError_t allocate(void** memory, std::size_t bytes) {
  const Locked device;
  *memory = nullptr;
  ++device->counts.allocations;
  if (device->allocations++ == device->settings.failing_allocation ||
      bytes > device->free_bytes()) {
    return error(cudaErrorMemoryAllocation);
  }
  if (bytes == 0) return cudaSuccess;
  Memory junk = allocate_junk(bytes);
  void* place = junk.get();
  if (place == nullptr) return error(cudaErrorMemoryAllocation);
  device->memory[reinterpret_cast<std::uintptr_t>(place)] = {std::move(junk), bytes};
  ++device->counts.live_allocations;
  device->counts.live_bytes += static_cast<std::int64_t>(bytes);
  *memory = place;
  return cudaSuccess;
}

cudaError_t release(void* memory) {
  if (memory == nullptr) return cudaSuccess;
  const Locked device;
  const auto found = device->memory.find(reinterpret_cast<std::uintptr_t>(memory));
  if (found == device->memory.end()) return error(cudaErrorInvalidValue);
  --device->counts.live_allocations;
  device->counts.live_bytes -= static_cast<std::int64_t>(found->second.bytes);
  device->memory.erase(found);
  return cudaSuccess;
}

/// Each run of a launch, also from a graph, has an order of its own.
void start(Launch work) {
  {
    const Locked device;
    work.resident_blocks = device->settings.resident_blocks;
    work.seed = (device->settings.seed << 32 ^ device->launches++) * 0x9e3779b97f4a7c15U;
    work.seed ^= work.seed >> 29;
  }
  run(work);
}

}  // namespace

cudaError_t error(cudaError_t status) { return last_error = status; }

void count_wait() { ++Locked()->counts.waits; }

ScopedSettings::ScopedSettings(const Settings& settings) : previous_(exchange_settings(settings)) {}
ScopedSettings::~ScopedSettings() { exchange_settings(previous_); }

Counts counts() { return Locked()->counts; }

cudaError_t allow_shared_bytes(AnyKernel kernel, int bytes) {
  const Locked device;
  if (bytes > device->settings.shared_bytes_limit) return error(cudaErrorInvalidValue);
  device->shared_bytes_allowed[kernel] = bytes;
  return cudaSuccess;
}

cudaError_t launch(AnyKernel kernel, void (*invoke)(AnyKernel, const void*), const void* argument,
                   std::size_t argument_bytes, dim3 grid, dim3 block, std::size_t shared_bytes,
                   cudaStream_t stream) {
  if (grid.x == 0 || grid.y * grid.z * block.y * block.z != 1 || block.x - 1 >= most_threads) {
    return error(cudaErrorInvalidConfiguration);
  }
  Launch work{kernel, invoke, argument, grid.x, block.x, shared_bytes};
  {
    const Locked device;
    const auto allowed = device->shared_bytes_allowed.find(kernel);
    const bool asked = allowed != device->shared_bytes_allowed.end();
    if (shared_bytes > (asked ? allowed->second : shared_bytes_without_asking)) {
      return error(cudaErrorInvalidValue);
    }
    ++device->counts.launches;
  }
  if (!is_captured(stream)) {
    start(work);
    return cudaSuccess;
  }
  struct alignas(128) Line {
    std::array<std::byte, 128> bytes;
  };
  std::vector<Line> copy(argument_bytes / sizeof(Line) + 1);
  std::memcpy(copy.data(), argument, argument_bytes);
  return record(stream, [work, copy]() mutable {
    work.argument = copy.data();
    start(work);
  });
}

}  // namespace corbel::emulator

using namespace corbel::emulator;  // NOLINT(google-build-using-namespace)

const char* cudaGetErrorString(cudaError_t status) {
  switch (status) {
    case cudaSuccess:
      return "no error";
    case cudaErrorMemoryAllocation:
      return "out of memory";
    case cudaErrorInvalidConfiguration:
      return "invalid grid";
    case cudaErrorCapturedEvent:
    case cudaErrorStreamCaptureUnsupported:
      return "not permitted during a capture";
    case cudaErrorStreamCaptureInvalidated:
      return "an earlier error spoiled the capture";
    default:
      return "invalid argument";
  }
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = Locked()->settings.driver_version;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  const Locked device;
  if (device->settings.driver_version < CUDART_VERSION) return error(cudaErrorInsufficientDriver);
  *count = device->settings.devices;
  return *count > 0 ? cudaSuccess : error(cudaErrorNoDevice);
}

cudaError_t cudaGetDevice(int* device) {
  int count = 0;
  *device = current_device;
  return cudaGetDeviceCount(&count);
}

cudaError_t cudaSetDevice(int device) {
  const int count = Locked()->settings.devices;
  if (device < 0 || device >= count) return error(cudaErrorInvalidDevice);
  current_device = device;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  const Settings settings = Locked()->settings;
  *properties = {"emulated GPU", device_bytes, settings.capability / 10, settings.capability % 10,
                 settings.multiprocessors};
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  const Settings settings = Locked()->settings;
  const auto answer = [value](int number) {
    *value = number;
    return cudaSuccess;
  };
  switch (attribute) {
    case cudaDevAttrMultiProcessorCount:
      return answer(settings.multiprocessors);
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
      return answer(settings.shared_bytes_limit);
    case cudaDevAttrComputeCapabilityMajor:
      return answer(settings.capability / 10);
    case cudaDevAttrComputeCapabilityMinor:
      return answer(settings.capability % 10);
    case cudaDevAttrClockRate:
    case cudaDevAttrMemoryClockRate:
      return answer(2'000'000);
    case cudaDevAttrGlobalMemoryBusWidth:
      return answer(512);
    case cudaDevAttrSingleToDoublePrecisionPerfRatio:
      return answer(2);
    case cudaDevAttrPageableMemoryAccessUsesHostPageTables:
      return answer(0);
  }
  return error(cudaErrorInvalidValue);
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
  std::snprintf(text, size, "0000:%02x:00.0", device + 1);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  *memory = nullptr;
  const cudaError_t status = refuse_during_any_capture();
  return status == cudaSuccess ? allocate(memory, bytes) : status;
}

cudaError_t cudaFree(void* memory) {
  const cudaError_t status = refuse_during_any_capture();
  return status == cudaSuccess ? release(memory) : status;
}

cudaError_t cudaMallocAsync(void** memory, std::size_t bytes, cudaStream_t /*stream*/) {
  return allocate(memory, bytes);
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  if (!is_captured(stream)) return release(memory);
  // The memory lasts as long as some graph can use it.
  return record(stream, [held = std::shared_ptr<void>(memory, release)] {});
}

cudaError_t cudaHostRegister(void* memory, std::size_t bytes, unsigned /*flags*/) try {
  Locked()->pinned[reinterpret_cast<std::uintptr_t>(memory)].bytes = bytes;
  return cudaSuccess;
} catch (const std::bad_alloc&) {
  return error(cudaErrorMemoryAllocation);
}

cudaError_t cudaHostUnregister(void* memory) {
  const bool was_pinned = Locked()->pinned.erase(reinterpret_cast<std::uintptr_t>(memory)) > 0;
  return was_pinned ? cudaSuccess : error(cudaErrorInvalidValue);
}

cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
  *memory = nullptr;
  const cudaError_t status = refuse_during_any_capture();
  if (status != cudaSuccess || bytes == 0) return status;
  Memory junk = allocate_junk(bytes);
  void* place = junk.get();
  if (place == nullptr) return error(cudaErrorMemoryAllocation);
  Locked()->pinned[reinterpret_cast<std::uintptr_t>(place)] = {std::move(junk), bytes};
  *memory = place;
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  return cudaHostAlloc(memory, bytes, cudaHostAllocDefault);
}

cudaError_t cudaFreeHost(void* memory) {
  const cudaError_t status = refuse_during_any_capture();
  return status != cudaSuccess || memory == nullptr ? status : cudaHostUnregister(memory);
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = device_bytes;
  *free = Locked()->free_bytes();
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const Locked device;
  const auto on_host = device->is_pinned(pointer) ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered;
  *attributes = {on_host, 0};
  if (device->room(pointer) == 0) return cudaSuccess;
  const auto after = device->memory.upper_bound(reinterpret_cast<std::uintptr_t>(pointer));
  *attributes = {cudaMemoryTypeDevice, std::prev(after)->second.device};
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int byte, std::size_t bytes, cudaStream_t stream) {
  ++Locked()->counts.transfers;
  if (Locked()->room(memory) < bytes) return error(cudaErrorInvalidValue);
  if (bytes == 0) return cudaSuccess;
  return enqueue(stream, [=] { std::memset(memory, byte, bytes); });
}

cudaError_t cudaMemset(void* memory, int byte, std::size_t bytes) {
  return cudaMemsetAsync(memory, byte, bytes, nullptr);
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  count_wait();
  return cudaMemcpyAsync(to, from, bytes, kind, nullptr);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  ++Locked()->counts.transfers;
  if (width == 0 || height == 0) return cudaSuccess;
  const auto fits = [&](const void* start, std::size_t pitch, cudaMemcpyKind as_host) {
    const std::size_t room = Locked()->room(start);
    if (pitch < width) return false;
    if (room == 0) return kind == cudaMemcpyDefault || kind == as_host;
    return kind != as_host && (height - 1) * pitch + width <= room;
  };
  if (!fits(to, to_pitch, cudaMemcpyDeviceToHost) ||
      !fits(from, from_pitch, cudaMemcpyHostToDevice)) {
    return error(cudaErrorInvalidValue);
  }
  const auto is_pageable = [](const void* pointer) {
    const Locked device;
    return device->room(pointer) == 0 && !device->is_pinned(pointer);
  };
  if (is_captured(stream) && (is_pageable(to) || is_pageable(from))) return refuse(stream);
  return enqueue(stream, [=] {
    for (std::size_t k = 0; k < height; ++k) {
      std::memcpy(static_cast<char*>(to) + k * to_pitch,
                  static_cast<const char*>(from) + k * from_pitch, width);
    }
  });
}
