// Rearrangements in device memory: of rows, of a packed update block, and of pivot blocks.
#pragma once

#include "numeric/cuda/context.hpp"

namespace corbel::cuda {

/// As Executor::move_rows.
template <class T>
void move_rows(Context& context, const RowMove<T>& move, Strided<const T> from, Strided<T> to,
               Offset columns);

/// Writes `count` whole columns, from `first` on, of an update block of order q that `method` left.
template <class T>
void unpack_update_columns(Context& context, const T* packed, Index q, Method method, Index first,
                           Index count, T* columns);

/// A square of a column-major array.
struct Square {
  Offset start = 0;
  Index stride = 0;
  Index size = 0;
  Offset packed_start = 0;
};

/// Copies each square of `from` to its place in `packed`, with no gaps between columns.
template <class T>
void pack_squares(Context& context, std::span<const Square> squares, const T* from, T* packed);

}  // namespace corbel::cuda
