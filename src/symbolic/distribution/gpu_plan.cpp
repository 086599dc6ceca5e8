#include "symbolic/distribution/gpu_plan.hpp"

#include "symbolic/device_memory.hpp"
#include "symbolic/distribution/local_sizes.hpp"
#include "symbolic/schedule/placement.hpp"
#include "symbolic/schedule/slices.hpp"

namespace corbel::distribution {
namespace {

/// Vectors take no more than one part in this many of a GPU, unless a single one does.
constexpr Offset vector_divisor = 8;

/// The entries that the sweeps of one vector need in a subtree's workspace.
Offset swept_lines(const Structure& structure) {
  return structure.n + structure.update_starts.back();
}

}  // namespace

SubtreeBytes gpu_subtree_bytes(const Structure& structure, int scalar_bytes) {
  using namespace schedule;
  const Offset bytes = predict_gpu_factor_bytes(structure, scalar_bytes);
  const Offset arena = place_fronts(structure, Levels(structure.parent), scalar_bytes).arena_size;
  return {bytes + std::ssize(structure.entries) * scalar_bytes,
          bytes - std::max(arena, swept_lines(structure)) * scalar_bytes};
}

Offset gpu_workspace_bytes(const TopFront& front, Index order, int scalar_bytes) {
  constexpr Offset list_bytes = 256 << 10;
  const FrontGrid& grid = front.grid;
  // Each axis has two panels on their way, with a buffer at either end, and a pivot search has four
  // more at the front's full height.
  const Offset panels = 4 * (Offset{order} + order / grid.rows + order / grid.columns) *
                        std::min(order, grid.panel_width());
  // In a round of assembly a strip of every child is sent and received, and each end copies it.
  Offset parcels = 0;
  for (const Child& child : front.children) {
    const Offset lines = std::ssize(child.rows_in_parent) + (order - front.order());
    const Offset strip = lines * std::min<Offset>(front.strip_width(child), lines);
    parcels += 2 * (strip / grid.rows + (child.index == none ? 0 : strip / child.grid.size()));
  }
  return std::max(panels, parcels) * scalar_bytes + list_bytes +
         std::ssize(front.entries) * (scalar_bytes + 2 * Offset{sizeof(Index)});
}

GpuNeeds::GpuNeeds(const Share& share, int scalar_bytes) {
  Offset longest = 1;
  for (const TopFront& top : share.fronts) {
    const LocalSizes local(top.grid, share.rank);
    const Offset blocks =
        local.summed(top, share.symmetric) + sum(local.update_strips(top, share.symmetric));
    front_ = std::max(front_,
                      blocks * scalar_bytes + gpu_workspace_bytes(top, top.order(), scalar_bytes));
    longest = std::max<Offset>(longest, top.order());
  }
  for (const Subtree& subtree : share.subtrees) {
    const Structure& structure = *subtree.structure;
    const auto [peak, kept] = gpu_subtree_bytes(structure, scalar_bytes);
    subtrees_.push_back({std::min(smallest_hybrid_bytes(structure, scalar_bytes), peak), peak});
    least_ += subtrees_.back().least;
    most_ += peak;
    kept_ += kept;
    passing_ = std::max(passing_, peak - kept);
    vector_ += swept_lines(structure) * scalar_bytes;
    longest = std::max<Offset>(longest, structure.n);
    const Offset width = std::min(share.strip_width(subtree), structure.border);
    strip_ = std::max(strip_, structure.border * width * scalar_bytes);
  }
  vector_ += longest * scalar_bytes;
}

GpuPlan GpuNeeds::plan(Offset capacity) const {
  GpuPlan plan;
  const Offset vectors = std::min(capacity / vector_divisor, capacity - least_) / vector_;
  plan.sweep_width = static_cast<int>(std::clamp<Offset>(vectors, 1, schedule::most_sweep_vectors));
  plan.sweep_bytes = vector_ * plan.sweep_width;
  const Offset available = capacity - std::max(plan.sweep_bytes, strip_);
  if (kept_ + passing_ <= available && kept_ + front_ <= capacity) {
    for (const Range& range : subtrees_)
      plan.lodgings.push_back({Lodging::Kind::resident, range.most});
    plan.unpromised = available - kept_ - passing_;
    return plan;
  }

  // Each subtree gets the same share of what it could use beyond its least.
  const Offset spare = available - least_ - (least_ + front_ <= available ? front_ : 0);
  const double ratio =
      spare >= most_ - least_
          ? 1
          : static_cast<double>(spare) / static_cast<double>(std::max<Offset>(most_ - least_, 1));
  plan.unpromised = std::max<Offset>(available, 0);
  for (const auto [least, most] : subtrees_) {
    const auto beyond = std::max(ratio, 0.0) * static_cast<double>(most - least);
    const Offset bytes = least + static_cast<Offset>(beyond);
    const auto kind = bytes < most ? Lodging::Kind::hybrid : Lodging::Kind::resident;
    plan.lodgings.push_back(bytes <= plan.unpromised ? Lodging{kind, bytes} : Lodging{});
    plan.unpromised -= plan.lodgings.back().bytes;
  }
  return plan;
}

}  // namespace corbel::distribution
