// How the rows of A are dealt out to ranks, and how much of A each then keeps.
#pragma once

#include <vector>

#include "core/pattern.hpp"

namespace corbel {

/// Ranges of rows end between bins, which are narrow enough to make them even to about a percent.
struct RowBins {
  RowBins(Offset n, int ranks);

  /// Where each rank's range starts, and then n. `weights` has, for each bin, the entries in its
  /// rows and those in its columns.
  [[nodiscard]] std::vector<Offset> cut(std::vector<Offset> weights) const;

  Offset rows;
  int ranges;
  Offset width;
  Offset count;
};

/// A rank keeps the entries of its own rows, and of the same columns.
struct CrossSize {
  Offset own = 0;
  Offset entries = 0;
  Offset halo = 0;  ///< the other indices that those entries name
  Offset lent = 0;  ///< how often an own index is in another rank's halo
};

/// By rank, as they would be if so many ranks were given this pattern.
std::vector<CrossSize> measure_crosses(const Pattern& pattern, int ranks);

}  // namespace corbel
