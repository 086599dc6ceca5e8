// What a front costs on each device. These constants shape the fronts and choose the ordering.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/types.hpp"
#include "symbolic/analysis.hpp"
#include "symbolic/schedule/placement.hpp"

namespace corbel {

/// A GPU gives a front of up to this many rows to one warp.
inline constexpr Index warp_front_rows = 32;
/// It gives one of up to this many to one block, and cuts larger ones into tiles.
inline constexpr Index block_front_rows = schedule::small_front_rows;
/// Siblings are merged up to this many pivots: more would lengthen a warp's serial work.
inline constexpr Index merged_sibling_pivots = 24;
/// A front with more small children than this gets summing fronts, each with about as many.
inline constexpr Index summing_fan_in = 8;
/// A summing front may have this many rows however little its children overlap.
inline constexpr Index summing_front_rows = 128;
/// A larger one may have this many times the entries of its children's update blocks.
inline constexpr double summing_growth = 2;

struct FrontShape {
  Index pivots = 0;
  Index updates = 0;
  Index children = 0;
  Index subtree_pivots = 0;  ///< its own and its descendants'
};

/// Nanoseconds for one factorization and one solve. *Work* adds up over all fronts; *latency* only
/// along a path of the tree.
struct TimeModel {
  double warp_front_work = 0;
  double block_front_work = 0;
  double tiled_front_work = 0;
  double flop_work = 0;
  double update_entry_work = 0;  ///< to write an entry of an update block, and add it to the parent
  double factor_entry_work =
      0;  ///< to write a stored entry and read it twice, and a rent on memory
  double level_latency = 0;
  double pivot_block_latency = 0;  ///< for each pivot block after a front's first
  double pivot_latency = 0;
  double child_latency = 0;
  /// The share of the stored entries' upper triangles, in pivot blocks, that is paid for.
  double square_share = 0;

  /// Matrices that are factored side by side wait out their latencies together.
  [[nodiscard]] TimeModel shared_by(double matrices) const {
    TimeModel shared = *this;
    shared.level_latency /= matrices;
    shared.pivot_block_latency /= matrices;
    shared.pivot_latency /= matrices;
    shared.child_latency /= matrices;
    return shared;
  }

  [[nodiscard]] double work(const FrontShape& front, bool symmetric) const {
    const double p = front.pivots;
    const double u = front.updates;
    const double flops = p * (u * (u + p) + p * p / 3);
    const double upper = p * std::min<double>(p, pivot_block_size) / 2;
    const double stored = p * (u + p / 2) + (symmetric ? square_share * upper : 0);
    const double triangle =
        flop_work * flops + update_entry_work * u * u / 2 + factor_entry_work * stored;
    const double fixed = p + u <= warp_front_rows    ? warp_front_work
                         : p + u <= block_front_rows ? block_front_work
                                                     : tiled_front_work;
    return fixed + (symmetric ? triangle : 2 * triangle);
  }

  /// Beyond the fan-in, summing fronts make this grow only as a logarithm.
  [[nodiscard]] double children_latency(Index children) const {
    if (children <= summing_fan_in || child_latency == 0) return child_latency * children;
    return child_latency * summing_fan_in * (1 + std::log(1.0 * children / summing_fan_in));
  }

  [[nodiscard]] double latency(const FrontShape& front) const {
    const Index later_blocks = (front.pivots - 1) / pivot_block_size;
    return level_latency + pivot_block_latency * later_blocks + pivot_latency * front.pivots +
           children_latency(front.children);
  }
};

/// One core, fitted to the CPU executor. Threads take whole subtrees, so no latency is charged.
inline constexpr TimeModel cpu_time_model{
    .warp_front_work = 80,
    .block_front_work = 80,
    .tiled_front_work = 80,
    .flop_work = 0.04,
    .update_entry_work = 1.0,
    .factor_entry_work = 6.0,
};

/// An H100 in double precision: 30 TFLOP/s and 2.5 TB/s.
inline constexpr TimeModel gpu_time_model{
    .warp_front_work = 6,
    .block_front_work = 8,
    .tiled_front_work = 12,
    .flop_work = 1 / 30e3,
    .update_entry_work = 16 / 2500.0,
    .factor_entry_work = 0.07,
    .level_latency = 8000 + 5000,
    .pivot_block_latency = 4000,
    .pivot_latency = 250,
    .child_latency = 700,
    .square_share = 1,
};

/// The time model applied to one matrix. The sum of `cost` over the fronts is their work plus the
/// mean latency from a pivot to its root. So a small matrix, where each front bears a large share
/// of the latency, is merged more freely than a large one.
struct FrontCosts {
  TimeModel model;
  bool symmetric = true;
  double share_per_pivot = 0;  ///< one over the number of pivots

  [[nodiscard]] double share(const FrontShape& front) const {
    return share_per_pivot * front.subtree_pivots;
  }
  /// What the front would save with one child fewer.
  [[nodiscard]] double child_cost(const FrontShape& front) const {
    return share(front) *
           (model.children_latency(front.children) - model.children_latency(front.children - 1));
  }
  [[nodiscard]] double cost(const FrontShape& front) const {
    return model.work(front, symmetric) + share(front) * model.latency(front);
  }
};

}  // namespace corbel
