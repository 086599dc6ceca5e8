// Host pages behind a device pointer, so that code which mistakes it for host memory survives.
#pragma once

#include <cstddef>

namespace corbel::system {

/// The CUDA driver reserves a device allocation's addresses in the process, with no access. While
/// this lives, the host finds zeros there, and what it writes does not reach the device.
class Decoy {
 public:
  /// Does nothing to memory that the host can already write. Throws DeviceError if the addresses
  /// are neither that nor a plain reservation.
  Decoy(void* start, std::size_t bytes);
  Decoy(const Decoy&) = delete;
  Decoy& operator=(const Decoy&) = delete;
  ~Decoy();

 private:
  void* start_;
  std::size_t opened_bytes_ = 0;
};

}  // namespace corbel::system
