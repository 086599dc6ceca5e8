// The factors of one of a rank's subtrees, of any scalar type and on any device.
#pragma once

#include <optional>

#include "numeric/distributed/resources.hpp"
#include "numeric/distributed/vectors.hpp"

namespace corbel::distributed {

/// Nothing here is collective. Entries and vectors are in host memory.
class SubtreeFactors {
 public:
  /// `index` is in Share::subtrees.
  SubtreeFactors(const distribution::Share& share, std::size_t index, Resources& resources);

  /// If the GPU has no room for the pivoting that is asked for, the host takes the subtree.
  FactorSummary factor(const void* entries, const FactorRequest& request);
  /// Call after `factor`, while the workspace is there.
  [[nodiscard]] UpdateBlock copy_update_block();
  /// Frees all that the last factorization or sweep took beside the factors.
  void release_workspace();

  /// Takes the right-hand side of the pivots. Adds that of the Schur complement to `lines` of the
  /// parent's vectors.
  void forward(Block x, Operation operation, std::span<const Index> lines, Block parent);
  /// Takes the solution from the same lines, and gives that of the pivots.
  void backward(Block x, Operation operation, std::span<const Index> lines, Block parent);

  [[nodiscard]] Index pivots() const { return structure().n - structure().border; }
  [[nodiscard]] Determinant determinant() const;
  /// About how much is on the host for want of room on a GPU.
  [[nodiscard]] Offset spilled_bytes() const { return spilled_bytes_; }

 private:
  using Kind = Lodging::Kind;

  [[nodiscard]] const Structure& structure() const { return *subtree_.structure; }
  [[nodiscard]] const Site& site() const {
    return kind_ == Kind::host ? resources_.host : resources_.best();
  }
  void make_factors(Kind kind);
  FactorSummary factor_as(Kind kind, const void* entries, FactorRequest request);
  /// For one strip of the update block, at its full height. It has no memory yet.
  [[nodiscard]] Piece strip_buffer() const;
  /// The positions of the update block's rows or columns.
  [[nodiscard]] std::vector<Index> outer_positions(bool of_rows) const;
  void sweep(bool is_forward, Operation operation);

  const distribution::Subtree& subtree_;
  Index strip_width_;
  Lodging lodging_;
  Resources& resources_;
  Kind kind_;
  bool has_delayed_ = false;  ///< in any factorization so far
  std::optional<AnyFactors> factors_;
  Offset spilled_bytes_ = 0;
  Postponed postponed_;
  Vectors vectors_;  ///< from `forward` to `backward`
};

}  // namespace corbel::distributed
