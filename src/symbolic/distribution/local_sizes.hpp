// How much of a top front one rank holds if no pivot is delayed. Sizes count scalars.
#pragma once

#include <numeric>
#include <vector>

#include "symbolic/distribution/share.hpp"

namespace corbel::distribution {

/// Ranges are of the front's lines, from `begin` to before `end`.
class LocalSizes {
 public:
  LocalSizes(const FrontGrid& grid, int rank) : grid_(grid), member_(rank - grid.first_rank) {}

  [[nodiscard]] Offset rows(Index begin, Index end) const {
    return held(begin, end, grid_.rows, member_ / grid_.columns - grid_.source_row);
  }
  [[nodiscard]] Offset columns(Index begin, Index end) const {
    return held(begin, end, grid_.columns, member_ % grid_.columns - grid_.source_column);
  }

  /// The fully summed columns, and for LU the rows beside them.
  [[nodiscard]] Offset summed(const TopFront& front, bool symmetric) const {
    return rows(0, front.order()) * columns(0, front.pivots) +
           (symmetric ? 0 : rows(0, front.pivots) * columns(front.pivots, front.order()));
  }

  /// The strips of the square on a range, or of its lower triangle.
  [[nodiscard]] std::vector<Offset> strips(Index begin, Index end, Index width, bool lower) const {
    std::vector<Offset> sizes;
    for (Index j = begin; j < end; j += width) {
      sizes.push_back(rows(lower ? j : begin, end) * columns(j, std::min(j + width, end)));
    }
    return sizes;
  }
  [[nodiscard]] std::vector<Offset> update_strips(const TopFront& front, bool symmetric) const {
    return strips(front.pivots, front.order(), grid_.update_strip_width(), symmetric);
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

inline Offset sum(std::span<const Offset> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Offset{0});
}

}  // namespace corbel::distribution
