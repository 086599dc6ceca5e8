// A matrix with one or two entries a row: a permutation, a scaling, or the blocks of 2 x 2 pivots.
#pragma once

#include <corbel/matrix.hpp>

#include "core/types.hpp"

namespace corbel {

/// Entry (i, j) is `data[i * row_step + j * column_step]`.
template <class T>
struct Strided {
  T* data = nullptr;
  Offset row_step = 0;
  Offset column_step = 0;
};

template <class T>
Strided<T> strided(DenseView<T> view) {
  return {view.data, 1, view.stride};
}

/// For each k < rows, row targets[k] of `to` becomes
///   own[k] · row sources[k] of `from` + other[k] · row sources[partners[k]] of `from`,
/// or is lowered by that. A null `from` is zero. Null targets and sources are k itself, a null
/// `own` is 1, and with null partners, or where partners[k] is k, there is no second term.
template <class T>
struct RowMove {
  Index rows = 0;
  const Index* targets = nullptr;
  const Index* sources = nullptr;
  const DoubleOf<T>* own = nullptr;
  const Index* partners = nullptr;
  const DoubleOf<T>* other = nullptr;
  bool subtracts = false;
};

}  // namespace corbel
