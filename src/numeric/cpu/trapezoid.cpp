#include "numeric/cpu/trapezoid.hpp"

#include "numeric/cpu/products.hpp"
#include "numeric/cpu/scalar.hpp"
#include "numeric/cpu/simd.hpp"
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

/// A unit lower triangle with entry (i, j) at `l[i * down + j * across]`, and |x_step| vectors with
/// row i at `x + i * x_step`.
template <class T>
struct SmallTriangle {
  Index size;
  const T* l;
  Offset down;
  Offset across;
  T* x;
  Offset x_step;

  void solve() const {
    if (size <= 1) return;
    if (std::abs(x_step) == 1) return solve_from<1>(0);
    vectorized([&](auto bytes) CORBEL_KERNEL { solve_from<bytes() / sizeof(T)>(0); });
  }

  /// Takes the vectors from `first` on, `Width` at a time, and the rest in ever smaller groups.
  template <int Width>
  CORBEL_KERNEL void solve_from(Offset first) const {
    for (; first + Width <= std::abs(x_step); first += Width) {
      for (Index j = 0; j + 1 < size; ++j) {
        const T* source = x + j * x_step + first;
        for (Index i = j + 1; i < size; ++i) {
          const T factor = l[i * down + j * across];
          T* target = x + i * x_step + first;
#pragma omp simd
          for (int v = 0; v < Width; ++v) target[v] -= times(factor, source[v]);
        }
      }
    }
    if constexpr (Width > 1) solve_from<Width / 2>(first);
  }
};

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
  SmallTriangle<T>{end - begin, &l(begin, begin), 1, l.stride, x.column(begin), x.stride}.solve();
}

template <class T>
void Trapezoid<T>::solve_transposed(Index begin, Index end) const {
  if (end - begin > smallest_triangle) {
    const Index middle = halfway(begin, end);
    solve_transposed(middle, end);
    subtract_above(begin, middle, end);
    return solve_transposed(begin, middle);
  }
  // Read from its last entry backwards, Lᵀ is lower triangular too.
  const Index last = end - 1;
  SmallTriangle<T>{end - begin, &l(last, last), -l.stride, -1, x.column(last), -x.stride}.solve();
}

template <class T>
void Trapezoid<T>::solve() const {
  if (columns == 0) return;
  solve(0, columns);
  subtract_below(0, columns, order);
}

template <class T>
void Trapezoid<T>::solve_transposed() const {
  if (columns == 0) return;
  subtract_above(0, columns, order);
  solve_transposed(0, columns);
}

#define INSTANTIATE(T) template struct Trapezoid<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
