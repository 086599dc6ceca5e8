// A rank's subtrees and top fronts, and the two passes over them. Both are collective.
#pragma once

#include "numeric/distributed/front_factors.hpp"
#include "numeric/distributed/subtree.hpp"

namespace corbel::distributed {

/// What a subtree or a top front hands to its parent.
struct Handover {
  /// Cholesky has failed here or below, so there is no block.
  bool failed = false;
  UpdateBlock block;
  std::vector<Index> lines;  ///< the parent's, for each of the block's
};

/// The lists are parallel to the Share's.
struct Tree {
  const distribution::Share& share;
  Resources& resources;
  std::vector<SubtreeFactors> subtrees{};
  std::vector<FrontFactors> fronts{};  ///< some are missing if Cholesky has failed
  std::vector<Handover> from_subtrees{};
  std::vector<Handover> from_fronts{};

  [[nodiscard]] bool leads(std::size_t front) const {
    return share.fronts[front].grid.leader() == share.rank;
  }
};

/// Returns the summary of this rank's subtrees and of the fronts that it leads.
FactorSummary factor_tree(const Communicator& communicator, Tree& tree, const void* entries,
                          const FactorRequest& request);

/// x <- op(C)⁻¹ x, with a line for each of Share::positions.
void sweep_tree(Tree& tree, Block x, Operation operation);

}  // namespace corbel::distributed
