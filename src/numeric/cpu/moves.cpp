#include "numeric/cpu/moves.hpp"

#include "core/parallel.hpp"
#include "numeric/cpu/scalar.hpp"

namespace corbel::cpu {
namespace {

/// Entries that one thread moves at a time.
constexpr Offset move_grain = 1 << 15;

Offset look_up(const Index* table, Offset k) { return table != nullptr ? table[k] : k; }

}  // namespace

template <class T>
void move_rows(const RowMove<T>& move, Strided<const T> from, Strided<T> to, Offset columns,
               int threads) {
  using Wide = DoubleOf<T>;
  const auto term = [&](Offset k, Offset j) {
    return Wide(from.data[look_up(move.sources, k) * from.row_step + j * from.column_step]);
  };
  const bool walks_down = to.row_step == 1;
  const Offset run = walks_down ? move.rows : columns;
  parallel_for(threads, move.rows * columns, move_grain, [&](Offset entry) {
    const Offset k = walks_down ? entry % run : entry / run;
    const Offset j = walks_down ? entry / run : entry % run;
    Wide value = from.data != nullptr ? term(k, j) : Wide(0);
    if (move.own != nullptr) value = times(move.own[k], value);
    const Offset partner = look_up(move.partners, k);
    if (partner != k) value += times(move.other[k], term(partner, j));
    T& target = to.data[look_up(move.targets, k) * to.row_step + j * to.column_step];
    target = static_cast<T>(move.subtracts ? Wide(target) - value : value);
  });
}

#define INSTANTIATE(T) \
  template void move_rows(const RowMove<T>&, Strided<const T>, Strided<T>, Offset, int);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
