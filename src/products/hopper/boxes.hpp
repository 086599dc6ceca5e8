// How the tensor memory accelerator sees a matrix.
#pragma once

#include "core/types.hpp"

namespace corbel::products::gpu {

inline constexpr int line_bytes = 128;

/// A batch of matrices, each of `lines` lines of `length` elements. A *box* is `box_lines` lines by
/// `line_bytes`. It arrives with zeros for whatever is outside the matrix, and with the 16-byte
/// chunks of each line permuted by an exclusive or with bits 7 to 9 of its shared address.
struct Boxes {
  const void* data;
  int element_bytes;
  Offset length;
  Offset lines;
  Offset batch;
  Offset pitch;  ///< in bytes, as is the next
  Offset batch_pitch;
  int box_lines;
};

/// A launch in clusters of `cluster` blocks.
struct ClusterGrid {
  int clusters;
  int cluster;
  int threads;
  int shared_bytes;
};

}  // namespace corbel::products::gpu
