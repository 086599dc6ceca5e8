// How much memory a solver will hold, and whether it can have it.
#pragma once

#include <corbel/report.hpp>

#include <string_view>

#include "solver/problem.hpp"
#include "symbolic/structure.hpp"

namespace corbel {

/// The peak bytes on `device`, `cpu` or `gpu`, if no pivot is delayed: the factors and their
/// workspace, A and its maps, and the vectors of one solve. `scalar_bytes` is for A.
Offset predict_bytes(const Problem& problem, const Structure& structure, Device device,
                     int scalar_bytes, const Settings& settings);

/// The same by where it lies. `predicted` is for `device`.
MemoryEstimate estimate_memory(const Problem& problem, const Structure& structure, Device device,
                               Offset predicted, int scalar_bytes);

/// With hybrid memory the host keeps A and the vectors, and the factors that the GPU cannot.
struct HybridMemory {
  /// The peak. If it exceeds the room that was offered, it is the smallest that would do.
  Offset device = 0;
  Offset host_factors = 0;
  Offset host = 0;  ///< with those
};

/// Within `room` bytes of the GPU.
HybridMemory predict_hybrid_memory(const Problem& problem, const Structure& structure,
                                   int scalar_bytes, Precision precision, Offset room);

/// The least room in which hybrid memory works.
Offset smallest_hybrid_room(const Structure& structure, int scalar_bytes, Precision precision);

/// Throws the MemoryError for a GPU that has `room` and, at the least, needs `bytes`.
[[noreturn]] void refuse_room(Offset room, std::string_view room_name, Offset bytes,
                              bool could_narrow);

/// Throws MemoryError, naming both sizes, unless the host has this much to spare.
void require_host_memory(std::string_view what, double bytes);

/// Throws MemoryError, naming both sizes, beyond a `limit` that is not 0.
void require_within(Offset limit, std::string_view limit_name, Offset bytes);

}  // namespace corbel
