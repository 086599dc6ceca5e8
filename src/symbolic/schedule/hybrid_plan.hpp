// What lies on a GPU and what in host memory, when the factors do not fit the GPU.
#pragma once

#include <vector>

#include "symbolic/schedule/slices.hpp"

namespace corbel::schedule {

/// The update block of a slice's root, until a later slice takes it. Kernels write it once and read
/// it once, so where the device has no room they do that straight in host memory.
struct WaitingBlock {
  Index front = 0;
  Index slice = 0;
  Offset place = 0;  ///< bytes into the workspace, or into the host's
  bool is_on_host = false;
};

/// Sizes and places are in bytes. A slice's image is *resident* on the device, or else is made in
/// one of two *slots* there, kept on the host, and brought back for each sweep.
struct HybridPlan {
  std::vector<Slice> slices;
  /// Slice -> its place among the resident images, or `none`.
  std::vector<Offset> resident_places;
  /// Ascending by front and slice. Empty blocks are left out.
  std::vector<WaitingBlock> waiting;

  Offset resident_bytes = 0;
  Offset record_bytes = 0;  ///< the tally, the pivots and their signs
  Offset slot_bytes = 0;
  Offset program_bytes = 0;    ///< for each of two
  Offset workspace_bytes = 0;  ///< a slice's arena comes first
  Offset vector_bytes = 0;     ///< at most the workspace and the programs together

  Offset host_image_bytes = 0;
  Offset host_workspace_bytes = 0;

  [[nodiscard]] Offset working_bytes() const {
    return 2 * (slot_bytes + program_bytes) + workspace_bytes;
  }
  [[nodiscard]] Offset allocated_bytes() const {
    return resident_bytes + record_bytes + working_bytes();
  }
  /// With what the driver takes of the device to round those up, and to map the host's.
  [[nodiscard]] Offset device_bytes() const;
  [[nodiscard]] Offset host_bytes() const { return host_image_bytes + host_workspace_bytes; }

  /// The block that a front, or the last of its panels up to `last_slice`, leaves; null if none.
  [[nodiscard]] const WaitingBlock* block_of(Index front, Index last_slice) const;
};

/// The plan that should be fastest within `device_bytes`. If none is within them, the smallest.
HybridPlan plan_hybrid(const Structure& structure, int scalar_bytes, Offset device_bytes);

}  // namespace corbel::schedule
