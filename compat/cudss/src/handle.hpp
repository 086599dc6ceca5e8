// What a cudssHandle_t points to.
#pragma once

#include <vector>

#include "boundary.hpp"
#include "own_layer.hpp"

namespace corbel::cudss {

/// As many as cuDSS allows one handle.
inline constexpr int most_devices = 16;

/// The device's or the pinned one, which differ only in the names of their members.
struct MemoryHandler {
  void* context = nullptr;
  int (*allocate)(void* context, void** memory, std::size_t bytes, cudaStream_t stream) = nullptr;
  int (*release)(void* context, void* memory, std::size_t bytes, cudaStream_t stream) = nullptr;
  char name[CUDSS_ALLOCATOR_NAME_LEN]{};
};

/// Copies a handler of either sort from the caller, who passes null for none, or back.
void set_handler(MemoryHandler& handler, const void* given);
void get_handler(const MemoryHandler& handler, void* result);

}  // namespace corbel::cudss

struct cudssContext {
  static constexpr auto kind = corbel::cudss::ObjectKind::handle;
  static constexpr const char* name = "the handle";

  cudaStream_t stream = nullptr;
  std::vector<int> devices{};  ///< those given to cudssCreateMg
  corbel::cudss::MemoryHandler device_handler{};
  corbel::cudss::MemoryHandler pinned_handler{};
  /// Under 0.7, only the members for the device are there.
  const cudssDistributedInterface_t* communication = nullptr;
  const corbel::cudss::OwnLayer* own_layer = nullptr;  ///< if that layer is one of Corbel's
};
