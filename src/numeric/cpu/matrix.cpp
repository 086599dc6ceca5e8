#include "numeric/cpu/matrix.hpp"

#include <corbel/error.hpp>

#include <numeric>

#include "core/parallel.hpp"
#include "core/system_pages.hpp"
#include "numeric/cpu/scalar.hpp"
#include "numeric/cpu/tasks.hpp"

namespace corbel::cpu {
namespace {

constexpr Offset entry_grain = 8 * row_grain;

}  // namespace

Offset find_diagonal(const Pattern& pattern, Index i) {
  const auto row = pattern.row(i);
  const auto place = std::lower_bound(row.begin(), row.end(), i);
  return place == row.end() || *place != i ? none : pattern.starts[i] + (place - row.begin());
}

template <class T>
void Matrix<T>::load(const T* given, bool hermitian, std::span<const double> shift) {
  T* values = values_.reserve(budget_, pattern_.size());
  if (!loaded_) system::fault_in(values, pattern_.size() * sizeof(T), threads_);
  const auto source = [&](Offset s) {
    const Offset code = map_.sources[s];
    return hermitian && code % 2 == 1 ? conjugate(given[code / 2]) : given[code / 2];
  };
  parallel_chunks(threads_, pattern_.size(), entry_grain, [&](Offset begin, Offset end, int) {
    if (!map_.starts.empty()) {
      for (Offset k = begin; k < end; ++k) {
        values[k] = 0;
        for (Offset s = map_.starts[k]; s < map_.starts[k + 1]; ++s) values[k] += source(s);
      }
    } else if (!map_.sources.empty()) {
      for (Offset k = begin; k < end; ++k) values[k] = source(k);
    } else {
      std::copy(given + begin, given + end, values + begin);
    }
  });
  parallel_for(threads_, static_cast<Index>(shift.size()), row_grain, [&](Index i) {
    const Offset k = find_diagonal(pattern_, i);
    if (k == none) throw InputError("a shift needs a pattern that holds the whole diagonal");
    values[k] = static_cast<T>(DoubleOf<T>(values[k]) + shift[i]);
  });
  loaded_ = true;
}

template <class T>
std::span<const T> Matrix<T>::values() const {
  if (!loaded_) throw InputError("the matrix has no values yet; give them first");
  return {values_.data(), static_cast<std::size_t>(pattern_.size())};
}

template <class T>
Array<T> Matrix<T>::copy_of_values() const {
  const std::span<const T> all = values();
  Array<T> copy(all.size());
  system::fault_in(copy.data(), all.size_bytes(), threads_);
  parallel_chunks(threads_, pattern_.size(), entry_grain, [&](Offset begin, Offset end, int) {
    std::copy(all.begin() + begin, all.begin() + end, copy.begin() + begin);
  });
  return copy;
}

template <class T>
Offset Matrix<T>::first_non_finite() const {
  const std::span<const T> all = values();
  Offset from_end = 0;
  parallel_for(threads_, pattern_.size(), entry_grain, [&](Offset k) {
    if (!is_finite(all[k])) raise_to(from_end, pattern_.size() - k);
  });
  return from_end == 0 ? none : pattern_.size() - from_end;
}

template <class T>
Rows<T> Matrix<T>::rows(Operation operation) {
  if (operation == Operation::none) {
    return {pattern_.n, pattern_.starts.data(), pattern_.columns.data(),
            nullptr,    values().data(),        false};
  }
  if (column_starts_.data() == nullptr) transpose_pattern();
  return {pattern_.n,          column_starts_.data(),
          column_rows_.data(), column_places_.data(),
          values().data(),     operation == Operation::conjugate_transpose};
}

template <class T>
void Matrix<T>::transpose_pattern() {
  const Offset n = pattern_.n;
  column_rows_.reserve(budget_, pattern_.size());
  column_places_.reserve(budget_, pattern_.size());
  // Counted two places on, so that filling column j leaves its end at j + 1.
  Offset* starts = column_starts_.reserve(budget_, n + 2);
  std::fill_n(starts, n + 2, 0);
  for (const Offset j : pattern_.columns) ++starts[j + 2];
  std::partial_sum(starts, starts + n + 2, starts);
  for (Index i = 0; i < n; ++i) {
    for (Offset k = pattern_.starts[i]; k < pattern_.starts[i + 1]; ++k) {
      const Offset place = starts[pattern_.columns[k] + 1]++;
      column_rows_[place] = i;
      column_places_[place] = k;
    }
  }
}

#define INSTANTIATE(T) template class Matrix<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
