// How a rank's subtrees, top fronts and vectors share the memory of its GPU.
#pragma once

#include <vector>

#include "symbolic/distribution/forecast.hpp"

namespace corbel::distribution {

/// Where a subtree is factored.
struct Lodging {
  enum class Kind { host, resident, hybrid };
  Kind kind = Kind::host;
  Offset bytes = 0;  ///< the most that it takes of the GPU
};

struct GpuPlan {
  std::vector<Lodging> lodgings;  ///< of each subtree
  int sweep_width = 1;            ///< the most vectors at once
  Offset sweep_bytes = 0;
  /// What the subtrees and the sweeps leave, for update blocks and the factors of top fronts.
  Offset unpromised = 0;
};

/// Of a resident subtree. The peak includes its entries of A.
SubtreeBytes gpu_subtree_bytes(const Structure& structure, int scalar_bytes);

/// A bound on what a front of this order takes of one GPU beside its own blocks.
Offset gpu_workspace_bytes(const TopFront& front, Index order, int scalar_bytes);

/// What a share asks of a GPU if no pivot is delayed.
class GpuNeeds {
 public:
  GpuNeeds(const Share& share, int scalar_bytes);

  /// The least in which the GPU factors all subtrees.
  [[nodiscard]] Offset smallest_bytes() const { return least_ + std::max(vector_, strip_); }
  /// The largest top front, with its workspace.
  [[nodiscard]] Offset front_bytes() const { return front_; }

  /// Subtrees stay resident if the largest top front then fits too. If not they become hybrid,
  /// which costs less time than a top front on the host.
  [[nodiscard]] GpuPlan plan(Offset capacity) const;

 private:
  struct Range {
    Offset least = 0;
    Offset most = 0;
  };

  std::vector<Range> subtrees_;
  Offset least_ = 0;  ///< the sums of those
  Offset most_ = 0;
  Offset kept_ = 0;     ///< by all subtrees, if resident
  Offset passing_ = 0;  ///< the most that one takes beyond that
  Offset front_ = 0;
  Offset vector_ = 0;  ///< the sweeps of one
  Offset strip_ = 0;   ///< of a subtree's update block, on its way out
};

}  // namespace corbel::distribution
