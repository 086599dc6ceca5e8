// Follows a rank through what numeric/distributed does, counting scalars.
#include "symbolic/distribution/forecast.hpp"

#include <algorithm>
#include <numeric>

namespace corbel::distribution {
namespace {

/// Panels are this wide or a block, and two are on their way along each axis.
constexpr Index panel_width = 128;
constexpr Offset panels_at_once = 2;

/// Of a Cholesky factorization's columns whose heights go from `updates` + 1 to `order`.
double cholesky_flops(double order, double updates) {
  const auto squares = [](double m) { return m * (m + 1) * (2 * m + 1) / 6; };
  return squares(order) - squares(updates);
}

Offset sum(std::span<const Offset> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Offset{0});
}

/// One rank's part of the rectangles of a front.
class LocalSizes {
 public:
  LocalSizes(const FrontGrid& grid, int rank) : grid_(grid), member_(rank - grid.first_rank) {}

  [[nodiscard]] Offset rows(Index begin, Index end) const {
    return held(begin, end, grid_.rows, member_ / grid_.columns - grid_.source_row);
  }
  [[nodiscard]] Offset columns(Index begin, Index end) const {
    return held(begin, end, grid_.columns, member_ % grid_.columns - grid_.source_column);
  }

  /// The strips of the square on the lines [begin, end), or of its lower triangle.
  [[nodiscard]] std::vector<Offset> strips(Index begin, Index end, Index width, bool lower) const {
    std::vector<Offset> sizes;
    for (Index j = begin; j < end; j += width) {
      sizes.push_back(rows(lower ? j : begin, end) * columns(j, std::min(j + width, end)));
    }
    return sizes;
  }

 private:
  [[nodiscard]] Offset held(Index begin, Index end, int places, int place) const {
    const Offset cycle = Offset{grid_.block} * places;
    const Offset start = Offset{(place + places) % places} * grid_.block;
    const auto below = [&](Index i) {
      return i / cycle * grid_.block + std::clamp<Offset>(i % cycle - start, 0, grid_.block);
    };
    return below(end) - below(begin);
  }

  FrontGrid grid_;
  int member_;
};

class Rehearsal {
 public:
  Rehearsal(const Share& share, int scalar_bytes) : share_(share), scalar_bytes_(scalar_bytes) {}

  void factor_subtree(const Subtree& subtree, const SubtreeBytes& bytes) {
    const Index border = subtree.structure->border;
    const Index width = subtree.parent == none ? 1 : share_.fronts[subtree.parent].grid.block;
    from_subtrees_.push_back(LocalSizes({}, 0).strips(0, border, width, share_.symmetric));
    hold(bytes.kept / scalar_bytes_ + sum(from_subtrees_.back()),
         (bytes.peak - bytes.kept) / scalar_bytes_ + Offset{border} * std::min(width, border));
    flops_ += sides() * subtree.structure->cholesky_flops;
  }

  void factor_front(const TopFront& front) {
    const FrontGrid& grid = front.grid;
    const LocalSizes local(grid, share_.rank);
    const Index order = front.order();
    Offset summed = local.rows(0, order) * local.columns(0, front.pivots);
    if (!share_.symmetric)
      summed += local.rows(0, front.pivots) * local.columns(front.pivots, order);
    from_fronts_.push_back(
        local.strips(front.pivots, order, grid.update_strip_width(), share_.symmetric));

    held_ += summed;
    assemble(front, from_fronts_.back());
    const Offset lines = local.rows(0, order) + local.columns(0, order);
    hold(0, panels_at_once * lines * std::min(front.pivots, std::max(panel_width, grid.block)));
    keep_factors(front, local, summed);

    const double ranks = grid.size();
    const double panel = front.pivots * (front.updates() + front.pivots / 2.0);
    flops_ += sides() * cholesky_flops(order, front.updates()) / ranks;
    sent_ += panel * (grid.rows + grid.columns - 2) / ranks;
  }

  [[nodiscard]] Forecast result() const {
    return {peak_ * scalar_bytes_, packed_size(share_), flops_,
            static_cast<Offset>(sent_) * scalar_bytes_};
  }

 private:
  [[nodiscard]] double sides() const { return share_.symmetric ? 1 : 2; }

  void hold(Offset lasting, Offset passing) {
    held_ += lasting;
    peak_ = std::max(peak_, held_ + passing);
  }

  /// In each round every child gives up a strip, and the front's strips that it reaches appear.
  void assemble(const TopFront& front, std::vector<Offset> unallocated) {
    const Index width = front.grid.update_strip_width();
    for (Offset round = 0, busy = 1; busy > 0; ++round) {
      Offset parcels = 0;
      busy = 0;
      for (const Child& child : front.children) {
        const Index step = child.is_top ? child.grid.update_strip_width() : front.grid.block;
        const Offset first = round * step;
        const Offset lines = std::ssize(child.rows_in_parent);
        if (first >= lines) continue;
        ++busy;
        const Offset end = std::min(first + step, lines);
        for (Offset j = first; j < end; ++j) {
          const Index update = child.rows_in_parent[j] - front.pivots;
          if (update >= 0) held_ += std::exchange(unallocated[update / width], 0);
        }
        const Offset own = child.index == none
                               ? 0
                               : (child.is_top ? from_fronts_ : from_subtrees_)[child.index][round];
        held_ -= own;
        parcels +=
            own + (end - first) * (lines - (share_.symmetric ? first : 0)) / front.grid.size();
        sent_ += static_cast<double>(own) * (1 - 1.0 / front.grid.size());
      }
      hold(0, parcels);
    }
    hold(sum(unallocated), 0);
  }

  /// The corners of the strips go to the ranks in turn. The rest is copied if that frees enough.
  void keep_factors(const TopFront& front, const LocalSizes& local, Offset summed) {
    const Index width = front.grid.factor_strip_width();
    Offset used = 0;
    for (Index first = 0; first < front.pivots; first += width) {
      const Index end = std::min(first + width, front.pivots);
      used += local.rows(end, front.order()) * local.columns(first, end);
      if (!share_.symmetric) used += local.rows(first, end) * local.columns(end, front.order());
      const int owner = front.grid.first_rank + front.grid.corner_member(first / width);
      if (owner == share_.rank) hold(Offset{end - first} * (end - first), 0);
    }
    if (static_cast<double>(used) >= least_fill * static_cast<double>(summed)) return;
    hold(used, 0);
    held_ -= summed;
  }

  const Share& share_;
  int scalar_bytes_;
  /// The strips of each update block.
  std::vector<std::vector<Offset>> from_subtrees_;
  std::vector<std::vector<Offset>> from_fronts_;
  Offset held_ = 0;
  Offset peak_ = 0;
  double flops_ = 0;
  double sent_ = 0;
};

}  // namespace

Forecast forecast(const Share& share, int scalar_bytes,
                  const std::function<SubtreeBytes(const Structure&)>& subtree_bytes) {
  Rehearsal rehearsal(share, scalar_bytes);
  for (const Subtree& subtree : share.subtrees) {
    rehearsal.factor_subtree(subtree, subtree_bytes(*subtree.structure));
  }
  for (const TopFront& front : share.fronts) rehearsal.factor_front(front);
  return rehearsal.result();
}

}  // namespace corbel::distribution
