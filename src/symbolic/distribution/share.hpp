// All that one rank knows of a distributed factorization.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "symbolic/distribution/distribution.hpp"

namespace corbel::distribution {

/// A bundle of subtrees as a problem of its own, whose border is the rows that it updates.
struct Subtree {
  /// It has the tree and its maps, but neither orders nor slots. Its counts include padding.
  std::shared_ptr<const Structure> structure;
  Array<Index> positions;  ///< its position -> that of the whole matrix; ascending
  Index parent = none;     ///< an index in Share::fronts; `none` exactly if there is no border
  Offset first_entry = 0;  ///< where its Structure::entries start among the rank's
};

/// What sends an update block to a top front.
struct Child {
  FrontGrid grid;       ///< one rank, for a subtree
  bool is_top = false;  ///< whether it is a top front or a subtree
  Index index = none;   ///< in Share::fronts or Share::subtrees; `none` if this rank has no part
  /// For each of its update rows, the row in the parent if nothing is delayed; ascending.
  Array<Index> rows_in_parent;
};

/// A front on a grid. Its rows are its pivots and then its update rows. It may have no pivots.
struct TopFront {
  Index id = none;      ///< its number in the whole Structure, the same on all ranks
  Index parent = none;  ///< an index in Share::fronts
  FrontGrid grid;
  Index first_pivot = 0;  ///< a position of the whole matrix
  Index pivots = 0;
  Array<Index> update_positions;  ///< of the whole matrix; ascending
  std::vector<Child> children;    ///< the same list on all ranks of the grid

  /// The entries of A that the grid gives this rank if nothing is delayed, in the front's rows.
  Array<FrontEntry> entries;
  Offset first_entry = 0;  ///< where they start among the rank's

  [[nodiscard]] Index updates() const { return static_cast<Index>(update_positions.size()); }
  [[nodiscard]] Index order() const { return pivots + updates(); }
  /// A child's update block arrives in strips of this many columns.
  [[nodiscard]] Index strip_width(const Child& child) const {
    return child.is_top ? child.grid.update_strip_width() : grid.block;
  }
};

struct Share {
  int rank = 0;
  int ranks = 1;
  Index n = 0;  ///< of the whole matrix
  bool symmetric = true;

  std::vector<Subtree> subtrees;  ///< by parent, and whole trees last
  std::vector<TopFront> fronts;   ///< those whose grid has this rank, children first
  /// The values that this rank takes, the subtrees' and then the top fronts': for each, its place
  /// in the pattern order of A.
  Array<Offset> sources;
  /// The rows of a vector that this rank holds: the pivots of each subtree in turn, and then those
  /// of each top front that it leads. Every position is on exactly one rank.
  Array<Index> positions;

  /// The subtree's update block goes to its parent in strips of this many columns.
  [[nodiscard]] Index strip_width(const Subtree& subtree) const {
    return subtree.parent == none ? 1 : fronts[subtree.parent].strip_width(Child{});
  }
  /// With the zeros that fronts are padded with.
  [[nodiscard]] double subtree_flops() const;
};

/// Cuts a Structure, which must outlive it, into shares, one at a time.
class ShareMaker {
 public:
  ShareMaker(const Structure& structure, Distribution distribution, int threads = 1);

  [[nodiscard]] Share share(int rank) const;

 private:
  /// The entries of A in the bundle's subtrees.
  [[nodiscard]] Offset entry_count(const Distribution::Bundle& bundle) const;
  /// No fewer than the rank's sources.
  [[nodiscard]] Offset most_sources(int rank) const;
  // These two add to the share's sources and positions.
  Subtree take_subtree(const Distribution::Bundle& bundle, Index parent, Share& share) const;
  void fill_front(const Distribution::Top& top, Index parent, TopFront& front, Share& share) const;

  const Structure& structure_;
  Distribution distribution_;
  int threads_;
  OffsetArray sources_;  ///< the inverse of Structure::slots
};

/// For sending to a rank of the same byte order. `unpack` throws InputError if bytes are missing.
Array<std::byte> pack(const Share& share);
Share unpack(std::span<const std::byte> bytes);
/// That is also about what a share takes in memory.
Offset packed_size(const Share& share);

}  // namespace corbel::distribution
