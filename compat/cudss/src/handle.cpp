// The functions on handles that both interfaces have.
#include "handle.hpp"

#include <cstring>
#include <numeric>

#include "device.hpp"
#include "system.hpp"

namespace corbel::cudss {

static_assert(sizeof(MemoryHandler) == sizeof(cudssDeviceMemHandler_t));
static_assert(sizeof(MemoryHandler) == sizeof(cudssPinnedMemHandler_t));

void set_handler(MemoryHandler& handler, const void* given) {
  MemoryHandler copy;
  if (given != nullptr) {
    std::memcpy(static_cast<void*>(&copy), given, sizeof copy);
    if (copy.allocate == nullptr || copy.release == nullptr) {
      invalid("a memory handler needs both of its functions");
    }
  }
  handler = copy;
}

void get_handler(const MemoryHandler& handler, void* result) {
  if (result == nullptr) invalid("the address for the handler is null");
  if (handler.allocate == nullptr) {
    throw Refusal(CUDSS_STATUS_NOT_INITIALIZED, "no such memory handler has been set");
  }
  std::memcpy(result, &handler, sizeof handler);
}

}  // namespace corbel::cudss

using namespace corbel::cudss;

cudssStatus_t cudssGetProperty(libraryPropertyType property, int* value) {
  return guard(__func__, [&] {
    const int parts[]{interface_version / 10000, interface_version / 100 % 100,
                      interface_version % 100};
    if (static_cast<unsigned>(property) > PATCH_LEVEL) invalid("there is no property ", +property);
    required(value, "the address for the value") = parts[property];
  });
}

cudssStatus_t cudssCreate(cudssHandle_t* handle) {
  return guard(__func__, [&] { create(handle, [] { return cudssContext{}; }); });
}

cudssStatus_t cudssCreateMg(cudssHandle_t* handle, int count, const int* devices) {
  return guard(__func__, [&] {
    create(handle, [&] {
      if (count < 1 || count > most_devices) {
        invalid("the number of devices is ", count, "; use 1 to ", most_devices);
      }
      std::vector<int> listed(count);
      std::iota(listed.begin(), listed.end(), 0);
      if (devices != nullptr) listed.assign(devices, devices + count);
      return cudssContext{.devices = std::move(listed)};
    });
  });
}

cudssStatus_t cudssDestroy(cudssHandle_t handle) {
  return guard(__func__, [&] { destroy(handle); });
}

cudssStatus_t cudssSetStream(cudssHandle_t handle, cudaStream_t stream) {
  return guard(__func__, [&] { live(handle).stream = usable_stream(stream); });
}

cudssStatus_t cudssSetCommLayer(cudssHandle_t handle, const char* path) {
  return guard(__func__, [&] {
    cudssContext& context = live(handle);
    const std::string library(path != nullptr ? path : environment("CUDSS_COMM_LIB"));
    if (library.empty()) invalid("name a communication layer, here or in CUDSS_COMM_LIB");
    std::string error;
    const void* table = load_symbol(library, "cudssDistributedInterface", error);
    if (table == nullptr) invalid("the communication layer cannot be loaded: ", error);
    context.communication = static_cast<const cudssDistributedInterface_t*>(table);
    context.own_layer = static_cast<const OwnLayer*>(load_symbol(library, "cudssOwnLayer", error));
  });
}

cudssStatus_t cudssSetThreadingLayer(cudssHandle_t handle, const char* /*path*/) {
  return guard(__func__, [&] {
    live(handle);
    log(Level::hint, "Corbel has OpenMP threads of its own, and loads no threading layer");
  });
}

cudssStatus_t cudssSetDeviceMemHandler(cudssHandle_t handle,
                                       const cudssDeviceMemHandler_t* handler) {
  return guard(__func__, [&] { set_handler(live(handle).device_handler, handler); });
}

cudssStatus_t cudssGetDeviceMemHandler(cudssHandle_t handle, cudssDeviceMemHandler_t* handler) {
  return guard(__func__, [&] { get_handler(live(handle).device_handler, handler); });
}
