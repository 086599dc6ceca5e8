#include "numeric/cpu/trapezoid.hpp"

#include "numeric/cpu/products.hpp"
#include "numeric/cpu/scalar.hpp"
#include "numeric/cpu/tasks.hpp"
#include "numeric/cpu/vectors.hpp"

namespace corbel::cpu {
namespace {

/// Triangles are halved down to this size.
constexpr Index smallest_triangle = 8;
/// The rows or columns of L in one task: long enough to stream from memory.
constexpr Index task_rows = 512;
constexpr Index task_columns = 32;
/// Reading this many entries of L takes about as long as handing out tasks.
constexpr Offset least_shared_entries = 1 << 16;

Index halfway(Index begin, Index end) {
  return begin + pieces((end - begin) / 2, smallest_triangle) * smallest_triangle;
}

bool is_large(Index begin, Index middle, Index end) {
  return Offset{middle - begin} * (end - middle) >= least_shared_entries;
}

}  // namespace

/// x[middle, end) -= L([middle, end), [begin, middle)) x[begin, middle).
template <class T>
void Trapezoid<T>::subtract_below(Index begin, Index middle, Index end) const {
  const bool large = shared && is_large(begin, middle, end);
  for_each_piece(large, middle, end, task_rows, [&](Index top, Index rows) {
    if (x.stride == 1) {
      return subtract_columns(rows, middle - begin, l.at(top, begin), x.column(begin), 1,
                              x.column(top));
    }
    for_each_piece(false, begin, middle, task_columns, [&](Index j, Index depth) {
      subtract_product({x.stride, rows, depth}, x.at(0, j), l.at(top, j), x.at(0, top));
    });
  });
}

/// x[begin, middle) -= L([middle, end), [begin, middle))ᵀ x[middle, end).
template <class T>
void Trapezoid<T>::subtract_above(Index begin, Index middle, Index end) const {
  if (middle == end) return;
  const bool large = shared && is_large(begin, middle, end);
  for_each_piece(large, begin, middle, task_columns, [&](Index j, Index width) {
    if (x.stride == 1) {
      return subtract_dots(end - middle, width, l.at(middle, j), x.column(middle), x.column(j));
    }
    for_each_piece(false, middle, end, task_rows, [&](Index top, Index depth) {
      subtract_plain_product({x.stride, width, depth}, x.at(0, top), l.at(top, j), x.at(0, j));
    });
  });
}

template <class T>
void Trapezoid<T>::solve(Index begin, Index end) const {
  if (end - begin > smallest_triangle) {
    const Index middle = halfway(begin, end);
    solve(begin, middle);
    subtract_below(begin, middle, end);
    return solve(middle, end);
  }
  for (Index i = begin + 1; i < end; ++i) {
    if (x.stride > 1) {
      subtract_columns(x.stride, i - begin, x.at(0, begin), &l(i, begin), l.stride, x.column(i));
      continue;
    }
    for (Index j = begin; j < i; ++j) x.data[i] -= times(l(i, j), x.data[j]);
  }
}

template <class T>
void Trapezoid<T>::solve_transposed(Index begin, Index end) const {
  if (end - begin > smallest_triangle) {
    const Index middle = halfway(begin, end);
    solve_transposed(middle, end);
    subtract_above(begin, middle, end);
    return solve_transposed(begin, middle);
  }
  for (Index j = end - 2; j >= begin; --j) {
    if (x.stride > 1) {
      subtract_columns(x.stride, end - j - 1, x.at(0, j + 1), &l(j + 1, j), 1, x.column(j));
      continue;
    }
    for (Index i = end - 1; i > j; --i) x.data[j] -= times(l(i, j), x.data[i]);
  }
}

template <class T>
void Trapezoid<T>::solve() const {
  solve(0, columns);
  subtract_below(0, columns, order);
}

template <class T>
void Trapezoid<T>::solve_transposed() const {
  subtract_above(0, columns, order);
  solve_transposed(0, columns);
}

#define INSTANTIATE(T) template struct Trapezoid<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
