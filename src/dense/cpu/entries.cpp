// The host queue's work on single entries.
#include <cmath>
#include <cstring>

#include "dense/cpu/host_queue.hpp"

namespace corbel::cyclic {
namespace {

/// A transposition reads this many columns side by side, which stay in the first-level cache.
constexpr Index strip_height = 32;

/// Calls `body(j, first, end)` with the rows of each local column that are on those diagonals.
template <class Body>
void for_each_column(const Matrix& a, Diagonals where, Body&& body) {
  for (Index j = 0; j < a.local.columns; ++j) {
    if (where.is_all()) {
      body(j, 0, a.local.rows);
    } else {
      const Index column = a.columns.global(j);
      body(j, where.first_row(a.rows, column), where.end_row(a.rows, column));
    }
  }
}

template <class T>
T* column_of(Block a, Index j) {
  return a.as<T>() + j * a.stride;
}

template <class T>
void add_entries(T alpha, Source a, T beta, const Matrix& b, Diagonals where) {
  const Offset down = a.transpose ? a.block.stride : 1;
  const Offset across = a.transpose ? 1 : a.block.stride;
  const Index height = a.transpose ? strip_height : b.local.rows;
  // Multiplying a complex infinity by 1 would make a NaN.
  const bool plain = alpha == T(1);
  for (Offset top = 0; top < b.local.rows; top += height) {
    for_each_column(b, where, [&](Index j, Offset first, Offset end) {
      const T* from = a.block.as<T>() + j * across;
      T* to = column_of<T>(b.local, j);
      end = std::min(end, top + height);
      for (Offset i = std::max(first, top); i < end; ++i) {
        T x = a.conjugate ? conjugate(from[i * down]) : from[i * down];
        if (!plain) x *= alpha;
        to[i] = beta == T(0) ? x : x + beta * to[i];
      }
    });
  }
}

template <class R>
double largest_of(const R* values, Offset count) {
  R largest = 0;
  R poison = 0;  // stays 0 unless it meets NaN or infinity
#pragma omp simd reduction(max : largest) reduction(+ : poison)
  for (Offset i = 0; i < count; ++i) {
    largest = std::max(largest, std::abs(values[i]));
    poison += values[i] * 0;
  }
  return poison == 0 ? largest : std::numeric_limits<double>::infinity();
}

}  // namespace

void HostQueue::copy(Block from, Block to) {
  if (to.empty() || from.data == to.data) return;
  for (Index j = 0; j < to.columns; ++j) {
    std::memcpy(to.column_range(j, 1).data, from.column_range(j, 1).data,
                to.rows * size_of(to.type));
  }
}

void HostQueue::clear(Block a) {
  if (a.empty()) return;
  for (Index j = 0; j < a.columns; ++j)
    std::memset(a.column_range(j, 1).data, 0, a.rows * size_of(a.type));
}

void HostQueue::add(Number alpha, Source a, Number beta, const Matrix& b, Diagonals where) {
  if (b.local.empty()) return;
  if (alpha == 1.0 && beta == 0.0 && !a.transpose && !a.conjugate && where.is_all()) {
    return copy(a.block, b.local);
  }
  visit(b.type(),
        [&]<class T>(T) { add_entries(as_scalar<T>(alpha), a, as_scalar<T>(beta), b, where); });
}

void HostQueue::fill(Number value, const Matrix& a, Diagonals where) {
  if (a.local.empty()) return;
  visit(a.type(), [&]<class T>(T) {
    for_each_column(a, where, [&](Index j, Index first, Index end) {
      std::fill_n(column_of<T>(a.local, j) + first, end - first, as_scalar<T>(value));
    });
  });
}

void HostQueue::move(Index rows, Index columns, Block a, Selection from, Block b, Selection to) {
  if (rows == 0) return;
  const auto at = [](Block list, Index i) {
    return list.data != nullptr ? list.as<Index>()[i] : i;
  };
  // Rows mostly move in whole blocks, which are found once for all columns.
  struct Run {
    Index from;
    Index to;
    Index length;
  };
  std::vector<Run> runs;
  for (Index i = 0; i < rows; ++i) {
    const Run next{at(from.rows, i), at(to.rows, i), 1};
    if (i > 0 && next.from == at(from.rows, i - 1) + 1 && next.to == at(to.rows, i - 1) + 1) {
      ++runs.back().length;
    } else {
      runs.push_back(next);
    }
  }
  visit(a.type, [&]<class T>(T) {
    for (Index j = 0; j < columns; ++j) {
      const T* source = column_of<T>(a, at(from.columns, j));
      T* target = column_of<T>(b, at(to.columns, j));
      for (const Run& run : runs) {
        if (run.length == 1) {
          target[run.to] = source[run.from];
        } else {
          std::copy_n(source + run.from, run.length, target + run.to);
        }
      }
    }
  });
}

void HostQueue::scale(Side side, Block d, Block a) {
  if (a.empty()) return;
  visit(a.type, [&]<class T>(T) {
    for (Index j = 0; j < a.columns; ++j) {
      T* column = column_of<T>(a, j);
      for (Index i = 0; i < a.rows; ++i) column[i] *= d.as<T>()[side == Side::left ? i : j];
    }
  });
}

void HostQueue::run_getrf_shifted(Block a, Block signs) {
  visit(a.type, [&]<class T>(T) {
    for (Index k = 0; k < a.rows; ++k) {
      T* l = column_of<T>(a, k);
      signs.as<T>()[k] = T(std::real(l[k]) < 0 ? 1 : -1);
      l[k] -= signs.as<T>()[k];
      for (Index i = k + 1; i < a.rows; ++i) l[i] /= l[k];
      for (Index j = k + 1; j < a.rows; ++j) {
        T* column = column_of<T>(a, j);
        for (Index i = k + 1; i < a.rows; ++i) column[i] -= l[i] * column[k];
      }
    }
  });
}

void HostQueue::column_maxima(const Matrix& a, Diagonals where, Block result) {
  if (a.local.empty()) return clear(result);
  const Offset parts = is_complex_type(a.type()) ? 2 : 1;
  for_each_column(a, where, [&](Index j, Index first, Index end) {
    const Block piece = a.local.part(first, j, end - first, 1);
    result.as<double>()[j] = real_type(a.type()) == Type::real_single
                                 ? largest_of(piece.as<float>(), piece.rows * parts)
                                 : largest_of(piece.as<double>(), piece.rows * parts);
  });
}

}  // namespace corbel::cyclic
