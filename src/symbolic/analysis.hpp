// From a pattern to a Structure: ordering, elimination tree, fronts and maps.
#pragma once

#include <corbel/choices.hpp>

#include <span>

#include "core/pattern.hpp"
#include "symbolic/schedule/panel.hpp"
#include "symbolic/structure.hpp"

namespace corbel {

/// Blocks of this many pivots, counted from a front's first, are where a GPU pivots without delays.
inline constexpr Index pivot_block_size = schedule::block_size;

struct AnalysisRequest {
  bool symmetric = true;
  /// Fronts are shaped, and the ordering chosen, for this device: `cpu` or `gpu`.
  Device device = Device::cpu;
  /// Whether the pattern is known to equal its transpose, which saves finding that out.
  bool mirrored = false;
  Ordering ordering = Ordering::automatic;
  /// With Ordering::given: the columns in the order to eliminate them, up to a postorder.
  std::span<const Index> permutation{};
  /// Unsymmetric only: the row to put on the diagonal of each column. Empty for the identity.
  std::span<const Index> row_of_column{};
  /// Symmetric only: the row with which each row should form a 2 x 2 pivot, or `none`. May be
  /// empty. Partners get consecutive positions, in one pivot block of one front. If the row that i
  /// names has `none`, then i only comes after it, which costs less fill. No row is named twice.
  std::span<const Index> partner{};
  /// Rows and columns to leave uneliminated. They get the last positions, in this order.
  std::span<const Index> border{};
  int threads = 1;
  /// How many times this work a GPU has to do side by side, as in a batch.
  double companions = 1;
};

struct Analysis {
  Structure structure;
  Ordering ordering = Ordering::automatic;  ///< the one that was used
};

/// The result does not depend on `request.threads`.
Analysis analyse_pattern(const Pattern& pattern, const AnalysisRequest& request);

}  // namespace corbel
