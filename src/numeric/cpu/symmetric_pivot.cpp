// The pivot kernel of L D Lᵀ and L D Lᴴ: 1 x 1 and 2 x 2 pivots under Duff and Reid's threshold
// test.
#include "numeric/cpu/column_bounds.hpp"

namespace corbel::cpu {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Up to this threshold, a fully summed matrix always has a pivot that passes.
constexpr double attainable_threshold = 0.25;

/// The pivot [a b'; b c] with b != 0, where b' mirrors b. All is computed relative to |b|, so that
/// nothing overflows needlessly.
template <class T>
struct Pair {
  T first;   ///< of the inverse: entry (1, 1)
  T below;   ///< entry (2, 1)
  T second;  ///< entry (2, 2)
  /// About the smaller singular value; zero if cancellation spoils the determinant, in which case a
  /// diagonal entry is nearly as large as b.
  double size = 0;
  double largest_entry = 0;
  int negative = 0;

  Pair(const Panel<T>& panel, T a, T b, T c) {
    using Wide = DoubleOf<T>;
    const double unit = modulus(Wide(b));
    const Wide x = Wide(a) / unit;
    const Wide y = Wide(c) / unit;
    const Wide determinant = x * y - Wide(b) / unit * (Wide(panel.mirror(b)) / unit);
    const Wide factor = 1.0 / (panel.hermitian() ? Wide(std::real(determinant)) : determinant);
    first = static_cast<T>(y * factor / unit);
    below = static_cast<T>(-Wide(b) / unit * factor / unit);
    second = static_cast<T>(x * factor / unit);
    const double spread = std::max({modulus(x), modulus(y), 1.0});
    largest_entry = spread * unit;
    if (is_finite(determinant) && modulus(determinant) >= 0.5) {
      size = modulus(determinant) / spread * unit;
    }
    if (std::real(determinant) < 0) {
      negative = 1;
    } else if (std::real(a) < 0) {
      negative = 2;
    }
  }

  /// Bounds the multipliers, given bounds on the other entries of the two columns.
  [[nodiscard]] double multiplier(double in_first, double in_second) const {
    return std::max(modulus(first) * in_first + modulus(below) * in_second,
                    modulus(below) * in_first + modulus(second) * in_second);
  }
};

/// The slot and `partner` hold the columns `next` and j.
template <class T>
void take_pair(Panel<T>& panel, const Pair<T>& pair, Index j, T* partner) {
  const Index k = panel.next;
  const Front<T>& front = panel.front;
  T* column = panel.slot();
  panel.exchange(k + 1, j);
  std::swap(column[k + 1], column[j]);
  std::swap(partner[k + 1], partner[j]);

  T* first = front.lower_block().column(k);
  T* second = front.lower_block().column(k + 1);
  T* second_slot = panel.pending.column(panel.depth() + 1);
  const T above = panel.mirror(pair.below);
  first[k + 1] = 0;
  for (Index i = k + 2; i < front.order; ++i) {
    first[i] = times(column[i], pair.first) + times(partner[i], pair.below);
    second[i] = times(column[i], above) + times(partner[i], pair.second);
    column[i] = panel.mirror(column[i]);
    second_slot[i] = panel.mirror(partner[i]);
  }
  T* inverse = front.inverse + 2 * k;
  inverse[0] = pair.first;
  inverse[1] = pair.below;
  inverse[2] = pair.second;
  inverse[3] = 0;
  panel.next += 2;
}

template <class T>
void record_pair(const Panel<T>& panel, const Pair<T>& pair, double in_first, double in_second) {
  FactorSummary& summary = panel.tally.summary;
  const double multiplier = pair.multiplier(in_first, in_second);
  const double growth =
      std::max(multiplier, 1.0) * std::max({in_first, in_second, pair.largest_entry});
  summary.growth = std::isfinite(growth) ? std::max(summary.growth, growth) : infinity;
  summary.smallest_pivot = std::min(summary.smallest_pivot, pair.size);
  if (panel.hermitian()) summary.negative += pair.negative;
}

}  // namespace

// Unless the diagonal entry will plainly do, it competes with the diagonal entry of the column's
// largest fully summed row, and with the pair of them. The smallest multipliers win.
template <class T>
bool try_symmetric_pivot(Panel<T>& panel, bool forced) {
  const Index k = panel.next;
  T* column = panel.slot();
  panel.load_column(k, column);
  const ColumnBounds bounds(panel, column, k, k);
  const double diagonal = magnitude(column[k]);
  if (std::max(diagonal, bounds.tested) <= panel.request.negligible) {
    panel.drop_pivot();
    return true;
  }

  const double negligible = forced ? 0 : panel.request.negligible;
  const double threshold =
      std::min(panel.request.pivot_threshold, panel.root ? attainable_threshold : 1);
  const auto passes = [&](double multiplier) {
    return forced || (multiplier < infinity && multiplier * threshold <= 1);
  };
  const auto single_multiplier = [&](double pivot, double bound) {
    return pivot > negligible && pivot < infinity ? bound / pivot : infinity;
  };
  const auto take_single = [&](double bound) {
    panel.take_pivot(column, bound, bound);
    return true;
  };
  // No pivoting mends NaN or Inf, so such a column is not worth delaying.
  if (std::isinf(std::max(diagonal, bounds.all))) return take_single(bounds.all);
  const double own = single_multiplier(diagonal, bounds.tested);
  if (passes(own) && diagonal >= comfortable_threshold * bounds.summed) {
    return take_single(bounds.all);
  }
  if (bounds.summed == 0) return false;

  const Index j = row_of_size(panel, column, bounds.summed);
  T* partner = panel.scratch.data;
  panel.load_column(j, partner);
  const ColumnBounds first(panel, column, k, j);
  const ColumnBounds second(panel, partner, k, j);
  const double coupling = magnitude(partner[k]);
  const double other = single_multiplier(magnitude(partner[j]), std::max(second.tested, coupling));
  const Pair<T> pair(panel, column[k], column[j], partner[j]);
  const double both =
      pair.size > negligible ? pair.multiplier(first.tested, second.tested) : infinity;

  if (both < std::min(own, other)) {
    if (!passes(both)) return false;
    record_pair(panel, pair, first.all, second.all);
    take_pair(panel, pair, j, partner);
    return true;
  }
  if (!passes(std::min(own, other))) return false;
  if (own <= other) return take_single(bounds.all);
  panel.exchange(k, j);
  std::swap(partner[k], partner[j]);
  std::copy(partner + k, partner + panel.front.order, column + k);
  return take_single(std::max(second.all, coupling));
}

#define INSTANTIATE(T) template bool try_symmetric_pivot(Panel<T>&, bool);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
