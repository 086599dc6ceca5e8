// Sums the entries of A and the children's update blocks into a top front.
#pragma once

#include <span>

#include "dense/mesh.hpp"
#include "numeric/distributed/front.hpp"
#include "symbolic/structure.hpp"

namespace corbel::distributed {

/// A child's update block, as every rank of the parent knows it.
struct Contribution {
  int first_member = 0;  ///< the child's first rank, numbered in the parent's mesh
  Layout layout;
  std::vector<Rectangle> strips;
  /// For each line, that of the parent; ascending.
  std::vector<Index> lines;
  /// Null unless this is one of the child's ranks.
  UpdateBlock* block = nullptr;
};

/// `values` are in host memory. Collective. Each piece of a child is freed once it has been sent,
/// and the order of the sums depends only on the shapes.
void assemble(cyclic::Mesh& mesh, Front& front, std::span<const FrontEntry> entries,
              const void* values, std::span<const Contribution> children);

}  // namespace corbel::distributed
