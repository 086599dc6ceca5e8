// Cuts an assembly tree into slices, which a GPU with too little memory takes one at a time.
#pragma once

#include <vector>

#include "symbolic/structure.hpp"

namespace corbel::schedule {

/// Hybrid factors have room to sweep this many vectors at a time.
inline constexpr int most_sweep_vectors = 16;

/// That of cudaMalloc, for each piece of memory that is carved out of a larger one.
inline constexpr Offset region_alignment = 256;

/// Upper bounds on the device memory that a slice takes, in bytes.
struct SliceSizes {
  Offset side = 0;     ///< one side of its factors; exact
  Offset tables = 0;   ///< the schedule and maps of its sweeps
  Offset program = 0;  ///< the tasks, maps, entries and counters of its factorization
  Offset arena = 0;    ///< the update blocks that do not leave it
  Offset vectors = 0;  ///< what its sweeps work in

  /// What is kept from a factorization to the sweeps: the sides, and then the tables.
  [[nodiscard]] Offset image(int sides) const { return sides * side + tables; }
};

/// Consecutive fronts, and the positions that it eliminates. A front that is too large for one is
/// worked in *panels*, each a front with some of the pivots, and with the later ones among its
/// update rows. The last panel starts a slice, and the others are slices of their own.
struct Slice {
  Index first_front = 0;
  Index end_front = 0;
  Index first_position = 0;
  Index end_position = 0;
  SliceSizes sizes{};
};

/// What a slice has of a front: all of it, or a panel.
struct Piece {
  Piece(const Structure& structure, const Slice& slice, Index f);

  Index first_position;
  Index skipped;  ///< pivots of earlier panels
  Index pivots;
  Index deferred;  ///< pivots of later panels
  Index updates;   ///< the deferred pivots, and then the front's update rows
  /// One past the last position whose entries it assembles.
  Index entry_end;
  /// Whether its update block leaves the slice.
  bool is_root;
};

inline int sides_of(const Structure& structure) { return structure.symmetric ? 1 : 2; }

/// Makes each image and arena about `slice_bytes` at most, or as small as it can be. `depth` is
/// each front's distance from its root.
std::vector<Slice> cut_into_slices(const Structure& structure, std::span<const Index> depth,
                                   int scalar_bytes, Offset slice_bytes);

}  // namespace corbel::schedule
