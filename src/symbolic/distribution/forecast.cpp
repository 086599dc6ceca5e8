#include "symbolic/distribution/forecast.hpp"

#include <algorithm>

namespace corbel::distribution {
namespace {

/// Of a Cholesky factorization's columns whose heights go from `updates` + 1 to `order`.
double cholesky_flops(double order, double updates) {
  const auto squares = [](double m) { return m * (m + 1) * (2 * m + 1) / 6; };
  return squares(order) - squares(updates);
}

/// Follows a rank through its fronts, with what it holds in scalars.
class Rehearsal {
 public:
  Rehearsal(const Share& share, int scalar_bytes)
      : share_(share), scalar_bytes_(scalar_bytes), sides_(share.symmetric ? 1 : 2) {}

  void factor_subtree(const Structure& structure, const SubtreeBytes& bytes) {
    const double block = sides_ * triangle(structure.border);
    hold(block, static_cast<double>(bytes.peak) / scalar_bytes_);
    held_ += static_cast<double>(bytes.kept) / scalar_bytes_;
    flops_ += sides_ * structure.cholesky_flops;
  }

  void factor_front(const TopFront& front) {
    const FrontGrid& grid = front.grid;
    const double ranks = grid.size();
    const double pivots = front.pivots;
    const double panel = pivots * (front.updates() + pivots / 2);
    const double working = pivots * (front.order() + (sides_ - 1) * front.updates()) / ranks;
    hold(working + sides_ * triangle(front.updates()) / ranks, 0);
    for (const Child& child : front.children) {
      const double entries = sides_ * triangle(static_cast<Index>(child.rows_in_parent.size()));
      const double own = child.grid.contains(share_.rank) ? entries / child.grid.size() : 0;
      received_ += (entries - own) / ranks;
      held_ -= own;
    }
    hold(sides_ * panel / ranks, 0);
    held_ -= working;
    flops_ += sides_ * cholesky_flops(front.order(), front.updates()) / ranks;
    received_ += panel * (grid.rows + grid.columns - 2) / ranks;
  }

  [[nodiscard]] Forecast result() const {
    return {static_cast<Offset>(peak_ * scalar_bytes_), packed_size(share_), flops_,
            static_cast<Offset>(received_ * scalar_bytes_)};
  }

 private:
  static double triangle(Index order) { return 0.5 * order * order; }

  void hold(double lasting, double passing) {
    held_ += lasting;
    peak_ = std::max(peak_, held_ + passing);
  }

  const Share& share_;
  int scalar_bytes_;
  int sides_;
  double held_ = 0;
  double peak_ = 0;
  double flops_ = 0;
  double received_ = 0;
};

}  // namespace

Forecast forecast(const Share& share, int scalar_bytes,
                  const std::function<SubtreeBytes(const Structure&)>& subtree_bytes) {
  Rehearsal rehearsal(share, scalar_bytes);
  for (const Subtree& subtree : share.subtrees) {
    rehearsal.factor_subtree(*subtree.structure, subtree_bytes(*subtree.structure));
  }
  for (const TopFront& front : share.fronts) rehearsal.factor_front(front);
  return rehearsal.result();
}

}  // namespace corbel::distribution
