#include "numeric/cpu/panel.hpp"

#include "core/interruption.hpp"
#include "numeric/cpu/products.hpp"
#include "numeric/cpu/scalar.hpp"
#include "numeric/cpu/tasks.hpp"
#include "numeric/cpu/vectors.hpp"

namespace corbel::cpu {
namespace {

/// Tall tiles waste less time on packing, and short ones make enough tasks of a small front.
Index tile_height(Index order) { return order >= 2048 ? 1024 : 256; }

template <class T>
void swap_rows(Block<T> block, Index a, Index b, Index columns) {
  for (Index j = 0; j < columns; ++j) std::swap(block(a, j), block(b, j));
}

/// C -= A Bᵀ for one strip of columns, whose first entry may be on a symmetric front's diagonal.
template <class T>
struct Strip {
  ProductSize size;
  Block<T> a;
  Block<T> b;
  Block<T> c;
  bool triangular;

  void subtract_rows(Index top, Index height) const {
    if (top >= size.rows) return;
    const ProductSize tile{std::min(height, size.rows - top), size.columns, size.depth};
    if (triangular && top == 0) return subtract_lower_product(tile, a, b, c);
    subtract_product(tile, a.at(top, 0), b, c.at(top, 0));
  }
};

}  // namespace

template <class T>
void Panel<T>::load_column(Index j, T* column) const {
  const Block<T> lower = front.lower_block();
  const Index top = symmetric() ? j : next;
  for (Index i = next; i < top; ++i) column[i] = mirror(lower(j, i));
  std::copy(lower.column(j) + top, lower.column(j) + front.order, column + top);
  subtract_columns(front.order - next, depth(), lower.at(next, first), &pending(j, 0),
                   pending.stride, column + next);
  if (is_complex<T> && hermitian()) column[j] = std::real(column[j]);
}

template <class T>
void Panel<T>::load_row(Index i, T* row) const {
  const Block<T> lower = front.lower_block();
  const T* rest = front.upper_block().column(i);
  for (Index j = next; j < front.summed; ++j) row[j] = lower(i, j);
  std::copy(rest + front.summed, rest + front.order, row + front.summed);
  subtract_columns(front.order - next, depth(), pending.at(next, 0), &lower(i, first), lower.stride,
                   row + next);
}

template <class T>
void Panel<T>::exchange_rows(Index a, Index b) const {
  const Block<T> upper = front.upper_block();
  swap_rows(front.lower_block(), a, b, front.summed);
  std::swap_ranges(upper.column(a) + front.summed, upper.column(a) + front.order,
                   upper.column(b) + front.summed);
  std::swap(front.rows[a], front.rows[b]);
}

template <class T>
void Panel<T>::exchange(Index a, Index b) const {
  if (a == b) return;
  if (a > b) std::swap(a, b);
  const Block<T> lower = front.lower_block();
  if (symmetric()) {
    swap_rows(lower, a, b, a);
    std::swap(lower(a, a), lower(b, b));
    for (Index i = a + 1; i < b; ++i) {
      lower(i, a) = mirror(std::exchange(lower(b, i), mirror(lower(i, a))));
    }
    lower(b, a) = mirror(lower(b, a));
  } else {
    exchange_rows(a, b);
    swap_rows(front.upper_block(), a, b, next);
  }
  const Index top = symmetric() ? b + 1 : next;
  std::swap_ranges(lower.column(a) + top, lower.column(a) + front.order, lower.column(b) + top);
  swap_rows(pending, a, b, depth());
  std::swap(front.columns[a], front.columns[b]);
}

template <class T>
void Panel<T>::record_pivot(Index k, T pivot, double column_bound, double row_bound) const {
  FactorSummary& summary = tally.summary;
  const double size = modulus(pivot);
  const T inverse = hermitian() ? T(1 / std::real(pivot)) : T(1) / pivot;
  const double growth = std::max(column_bound / size, 1.0) * std::max(row_bound, size);
  const bool finite = is_finite(pivot) && is_finite(inverse) && std::isfinite(growth);
  summary.growth = finite ? std::max(summary.growth, growth) : HUGE_VAL;
  summary.smallest_pivot = std::min(summary.smallest_pivot, size);
  if (hermitian() && std::real(pivot) < 0) ++summary.negative;
  front.inverse[2 * k] = inverse;
  front.inverse[2 * k + 1] = 0;
}

template <class T>
void Panel<T>::store_multipliers(Index k, const T* column, Index begin, Index end) const {
  const T inverse = front.inverse[2 * k];
  T* row = pending.column(k - first);
  scale_into(column + begin, end - begin, inverse, front.lower_block().column(k) + begin);
  if (!symmetric()) {
    scale_into(row + begin, end - begin, inverse, front.upper_block().column(k) + begin);
  } else if (is_complex<T> && hermitian()) {
    for (Index i = begin; i < end; ++i) row[i] = conjugate(row[i]);
  }
}

template <class T>
void Panel<T>::take_pivot(const T* column, double column_bound, double row_bound) {
  record_pivot(next, column[next], column_bound, row_bound);
  store_multipliers(next, column, next + 1, front.order);
  ++next;
}

template <class T>
void Panel<T>::drop_pivot() {
  const Index count = front.order - next;
  std::fill_n(&front.lower_block()(next, next), count, T(0));
  if (!symmetric()) std::fill_n(&front.upper_block()(next, next), count, T(0));
  std::fill_n(slot() + next, count, T(0));
  front.inverse[2 * next] = front.inverse[2 * next + 1] = 0;
  ++tally.summary.null;
  ++next;
}

template <class T>
void Panel<T>::flush() {
  if (depth() == 0) return;
  constexpr Index width = UpdateBlock<T>::strip_width;
  const Block<T> lower = front.lower_block();
  const Index summed = front.summed;
  const Index updates = front.update.size;
  const Index column_strips = pieces(summed - next, width);
  const Index update_strips = pieces(updates, width);
  const Index row_strips = symmetric() ? 0 : column_strips;

  const auto strip = [&](Index s) -> Strip<T> {
    const bool in_update = s >= column_strips && s < column_strips + update_strips;
    if (s < column_strips || in_update) {
      const Index j = in_update ? summed + (s - column_strips) * width : next + s * width;
      const Index i = symmetric() ? j : (in_update ? summed : next);
      const Index columns = std::min(width, (in_update ? front.order : summed) - j);
      const Block<T> c = in_update ? front.update.at(i - summed, j - summed) : lower.at(i, j);
      return {{front.order - i, columns, depth()},
              lower.at(i, first),
              pending.at(j, 0),
              c,
              symmetric()};
    }
    const Index i = next + (s - column_strips - update_strips) * width;
    return {{updates, std::min(width, summed - i), depth()},
            pending.at(summed, 0),
            lower.at(i, first),
            front.upper_block().at(summed, i),
            false};
  };
  const Index height = tile_height(front.order);
  const Index tiles = pieces(front.order - next, height);
  const bool large = shared && tiles > 1;
  for_each_task(large, tiles * (column_strips + update_strips + row_strips), [&](Index task) {
    Interruption::listen();  // the calling thread may have no front of its own
    strip(task / tiles).subtract_rows(task % tiles * height, height);
  });
  first = next;
}

#define INSTANTIATE(T) template struct Panel<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
