#include "numeric/cpu/description.hpp"

#include <vector>

namespace corbel::cpu {
namespace {

/// From a pivot's place in Front::inverse.
template <class T>
PivotMatrix inverse_at(const T* inverse, bool hermitian) {
  if (inverse[1] == T(0)) return {1, inverse[0]};
  return {2, inverse[0], hermitian ? conjugate(inverse[1]) : inverse[1], inverse[1], inverse[2]};
}

}  // namespace

template <class T>
void describe_fronts(const Structure& structure, std::span<const Front<T>> fronts, bool hermitian,
                     bool with_columns, const PivotVisitor& visit) {
  const int stored_sides = structure.symmetric ? 1 : 2;
  std::array<std::vector<Index>, 2> positions;
  std::array<std::vector<Number>, 2> columns;
  for (Index f = 0; f < structure.fronts(); ++f) {
    const Front<T>& front = fronts[f];
    const std::span<const Index> updates = structure.update_rows(f);
    for (int s = 0; s < 2; ++s) {
      const Index* summed = s == 0 ? front.rows : front.columns;
      positions[s].assign(summed, summed + front.summed);
      positions[s].insert(positions[s].end(), updates.begin(), updates.end());
    }
    for (Index k = 0; k < front.eliminated;) {
      const PivotMatrix inverse = inverse_at(front.inverse + 2 * k, hermitian);
      const Index end = k + inverse.order;
      Pivot pivot{inverse.inverse(), {}};
      for (int s = 0; s < 2; ++s) {
        Pivot::Side& side = pivot.sides[s];
        side.slots = side.positions = {positions[s][k], positions[s][end - 1]};
        side.gain = s == 0 ? inverse : inverse.transposed();
        if (!with_columns || s >= stored_sides) continue;
        const Block<T> factor = s == 0 ? front.lower_block() : front.upper_block();
        columns[s].clear();
        for (Index j = k; j < end; ++j) {
          const T* column = factor.column(j);
          columns[s].insert(columns[s].end(), column + end, column + front.order);
        }
        side.below = columns[s];
        side.below_positions = std::span(positions[s]).subspan(end);
      }
      visit(pivot);
      k = end;
    }
  }
}

#define INSTANTIATE(T)                                                                   \
  template void describe_fronts(const Structure&, std::span<const Front<T>>, bool, bool, \
                                const PivotVisitor&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
