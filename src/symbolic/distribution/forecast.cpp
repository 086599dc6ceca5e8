// Follows a rank through what numeric/distributed does, counting scalars.
#include "symbolic/distribution/forecast.hpp"

#include <algorithm>

#include "symbolic/distribution/local_sizes.hpp"

namespace corbel::distribution {
namespace {

/// Along each axis two panels are on their way, and one is being packed or unpacked.
constexpr Offset panels_at_once = 3;

/// What a rank has of the blocks of L or of U: in the pivots' own lines, and beyond them.
struct FactorEntries {
  double inner = 0;
  double outer = 0;
};

/// One rank's flops and messages in the elimination of a top front.
struct EliminationCost {
  double flops = 0;
  double sent = 0;

  EliminationCost(const TopFront& front, const LocalSizes& local, bool symmetric) {
    FactorEntries l;
    FactorEntries u;
    const Index pivots = front.pivots;
    const Index order = front.order();
    for (Index k = 0; k < order; ++k) {
      const auto in_column = [&](Index end) {
        return local.columns(k, k + 1) * local.rows(k, end);
      };
      const auto in_row = [&](Index end) {
        return local.rows(k, k + 1) * local.columns(k + 1, end);
      };
      const auto column = static_cast<double>(in_column(order));
      const auto row = static_cast<double>(symmetric ? 0 : in_row(order));
      flops += (column + row) * (k < pivots ? 2.0 * k + 1 : 2.0 * pivots);
      if (k >= pivots) continue;
      l.inner += static_cast<double>(in_column(pivots));
      l.outer += column - static_cast<double>(in_column(pivots));
      if (symmetric) continue;
      u.inner += static_cast<double>(in_row(pivots));
      u.outer += row - static_cast<double>(in_row(pivots));
    }

    // The entries beyond the pivots travel again for the update block.
    const double along_row = front.grid.columns - 1;
    const double along_column = front.grid.rows - 1;
    sent = (l.inner + 2 * l.outer) * along_row;
    if (symmetric) {
      sent += (l.inner + l.outer) * (front.grid.rows - 1.0 / front.grid.columns);
      return;
    }
    // One rank searches a panel for pivots, and U's rows travel for the solve and the product.
    sent += 2 * (l.inner + l.outer) * (1 - 1.0 / front.grid.size()) +
            (order > pivots ? l.inner * along_row : 0) + (2 * u.inner + 3 * u.outer) * along_column;
  }
};

class Rehearsal {
 public:
  Rehearsal(const Share& share, int scalar_bytes) : share_(share), scalar_bytes_(scalar_bytes) {}

  /// In every factorization but the first, all subtrees hold their factors from the start.
  void factor_subtrees(const std::function<SubtreeBytes(const Structure&)>& subtree_bytes) {
    for (const Subtree& subtree : share_.subtrees) {
      const SubtreeBytes bytes = subtree_bytes(*subtree.structure);
      const Index border = subtree.structure->border;
      const Index width = share_.strip_width(subtree);
      from_subtrees_.push_back(LocalSizes({}, 0).strips(0, border, width, share_.symmetric));
      peak_ += bytes.kept / scalar_bytes_;
      hold(bytes.kept / scalar_bytes_ + sum(from_subtrees_.back()),
           (bytes.peak - bytes.kept) / scalar_bytes_ + Offset{border} * std::min(width, border));
    }
  }

  void factor_front(const TopFront& front) {
    const FrontGrid& grid = front.grid;
    const LocalSizes local(grid, share_.rank);
    const Offset summed = local.summed(front, share_.symmetric);
    from_fronts_.push_back(local.update_strips(front, share_.symmetric));

    held_ += summed;
    assemble(front, from_fronts_.back());
    hold(0, panels(front, local));
    keep_factors(front, local, summed);

    const EliminationCost elimination(front, local, share_.symmetric);
    flops_ += elimination.flops;
    sent_ += elimination.sent;
  }

  [[nodiscard]] Forecast result() const {
    return {peak_ * scalar_bytes_, held_ * scalar_bytes_, packed_size(share_),
            flops_ + share_.subtree_flops(), static_cast<Offset>(sent_) * scalar_bytes_};
  }

 private:
  void hold(Offset lasting, Offset passing) {
    held_ += lasting;
    peak_ = std::max(peak_, held_ + passing);
  }

  [[nodiscard]] Offset panels(const TopFront& front, const LocalSizes& local) const {
    const FrontGrid& grid = front.grid;
    const Index order = front.order();
    // A step ends with its block, unless a rank has all columns.
    const Index step = grid.columns == 1 && front.updates() > 0 ? grid.panel_width() : grid.block;
    const Offset travelling = panels_at_once * (local.rows(0, order) + local.columns(0, order)) *
                              std::min(front.pivots, step);
    if (share_.symmetric) return travelling;
    return travelling + Offset{order} * std::min(front.pivots, grid.search_width(order));
  }

  /// In each round every child gives up a strip, and the front's strips that it reaches appear.
  void assemble(const TopFront& front, std::vector<Offset> unallocated) {
    const Index width = front.grid.update_strip_width();
    for (Offset round = 0, busy = 1; busy > 0; ++round) {
      Offset parcels = 0;
      busy = 0;
      for (const Child& child : front.children) {
        const Index step = front.strip_width(child);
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
      if (owner == share_.rank) {
        hold(Offset{end - first} * (end - first), 0);
      } else {
        sent_ += static_cast<double>(local.rows(first, end) * local.columns(first, end));
      }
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
  rehearsal.factor_subtrees(subtree_bytes);
  for (const TopFront& front : share.fronts) rehearsal.factor_front(front);
  return rehearsal.result();
}

}  // namespace corbel::distribution
