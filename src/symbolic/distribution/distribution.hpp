// Which ranks work on which fronts. Only the rank that analysed the matrix holds this.
#pragma once

#include <corbel/choices.hpp>

#include <vector>

#include "symbolic/distribution/front_grid.hpp"
#include "symbolic/structure.hpp"

namespace corbel::distribution {

/// Whole subtrees go to single ranks, and each *top front* above them to a grid. A front's ranks
/// are among its parent's, and any two grids are on disjoint or nested ranges of ranks. Grids on
/// the same range have the same shape. So ranks that each take their fronts in the order of `top`
/// never wait for each other in a circle. A rank may get nothing.
struct Distribution {
  /// Subtrees with one parent, which a rank factors as one Structure.
  struct Bundle {
    int rank = 0;
    Index parent = none;  ///< an index in `top`, or `none` for whole trees
    Array<Index> roots;   ///< ascending
  };
  struct Top {
    Index front = none;
    Index parent = none;  ///< an index in `top`
    FrontGrid grid;
  };

  int ranks = 1;
  std::vector<Bundle> bundles;  ///< by parent, and whole trees last
  std::vector<Top> top;         ///< those on fewer ranks first, and children first
  /// front -> the first front of its subtree.
  Array<Index> first_descendant;
};

/// Balances work and memory. The structure has no border, and `device` is `cpu` or `gpu`.
Distribution distribute(const Structure& structure, int ranks, Device device);

}  // namespace corbel::distribution
