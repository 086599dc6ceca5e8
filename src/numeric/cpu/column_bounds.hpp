// The sizes of a candidate pivot's column, which threshold tests compare it with.
#pragma once

#include "numeric/cpu/panel.hpp"
#include "numeric/cpu/scalar.hpp"
#include "numeric/cpu/vectors.hpp"

namespace corbel::cpu {

/// The largest entries of a loaded column or row, leaving out entries `skipped` and `also_skipped`.
struct ColumnBounds {
  double summed;  ///< among the fully summed rows, where a pivot may be found
  double tested;  ///< among the rows whose multipliers must be bounded
  double all;

  template <class T>
  ColumnBounds(const Panel<T>& panel, const T* column, Index skipped, Index also_skipped) {
    const Front<T>& front = panel.front;
    const Index low = std::min(skipped, also_skipped);
    const Index high = std::max(skipped, also_skipped);
    const auto between = [&](Index begin, Index end) -> double {
      return begin < end ? largest(column + begin, end - begin) : 0;
    };
    summed = std::max(
        {between(panel.next, low), between(low + 1, high), between(high + 1, front.summed)});
    all = std::max(summed, between(front.summed, front.order));
    tested = panel.root ? summed : all;
  }
};

/// The first row after `next` whose entry has the magnitude `size`, which one must have.
template <class T>
Index row_of_size(const Panel<T>& panel, const T* column, double size) {
  Index i = panel.next + 1;
  while (magnitude(column[i]) != size) ++i;
  return i;
}

}  // namespace corbel::cpu
