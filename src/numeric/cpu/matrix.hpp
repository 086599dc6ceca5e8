// The CPU's copy of A, and its rows as any operation sees them.
#pragma once

#include <corbel/choices.hpp>

#include <span>

#include "core/pattern.hpp"
#include "numeric/cpu/memory.hpp"

namespace corbel::cpu {

/// The rows that one thread takes at a time in a pass over a matrix or a vector.
inline constexpr Offset row_grain = 4096;

/// The rows of op(A).
template <class T>
struct Rows {
  Index n;
  const Offset* starts;
  const Index* columns;
  const Offset* places;  ///< entry -> its place in `values`; null if that is the same
  const T* values;
  bool conjugated;

  [[nodiscard]] T value(Offset k) const {
    const T x = values[places == nullptr ? k : places[k]];
    return conjugated ? conjugate(x) : x;
  }
};

template <class T>
class Matrix {
 public:
  Matrix(const Pattern& pattern, const ValueMap& map, int threads, MemoryBudget& budget)
      : pattern_(pattern), map_(map), threads_(threads), budget_(budget) {}

  /// As Executor::load.
  void load(const T* given, bool hermitian, std::span<const double> shift);

  /// In pattern order.
  [[nodiscard]] std::span<const T> values() const;
  [[nodiscard]] Array<T> copy_of_values() const;
  /// The first value that is NaN or Inf, or `none`.
  [[nodiscard]] Offset first_non_finite() const;
  /// The first transposed operation builds the transposed pattern.
  [[nodiscard]] Rows<T> rows(Operation operation);

 private:
  void transpose_pattern();

  const Pattern& pattern_;
  const ValueMap& map_;
  int threads_;
  MemoryBudget& budget_;
  Buffer<T> values_;
  bool loaded_ = false;
  Buffer<Offset> column_starts_;  ///< allocated last of these three
  Buffer<Index> column_rows_;
  Buffer<Offset> column_places_;
};

/// The place of entry (i, i) in pattern order, or `none`.
Offset find_diagonal(const Pattern& pattern, Index i);

}  // namespace corbel::cpu
