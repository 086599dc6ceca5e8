// What the layer uses of the caller's own ScaLAPACK, and Corbel's grid for a BLACS context.
#pragma once

#include <corbel/dense.hpp>

#include <cstddef>

extern "C" {
void blacs_gridinfo_(const int* context, int* rows, int* columns, int* row, int* column);
void blacs_get_(const int* context, const int* what, int* value);
void igamx2d_(const int* context, const char* scope, const char* topology, const int* rows,
              const int* columns, int* values, const int* stride, int* rows_of_largest,
              int* columns_of_largest, const int* their_stride, const int* to_row,
              const int* to_column);
void chk1mat_(const int* rows, const int* rows_position, const int* columns,
              const int* columns_position, const int* first_row, const int* first_column,
              const int* descriptor, const int* descriptor_position, int* info);
void pxerbla_(const int* context, const char* routine, const int* position, std::size_t length);
}

namespace corbel::scalapack {

/// ScaLAPACK's nine integers.
struct Descriptor {
  int type;
  int context;
  int rows;
  int columns;
  int row_block;
  int column_block;
  int row_source;
  int column_source;
  int stride;
};

/// A BLACS grid, as this rank sees it.
struct Context {
  explicit Context(int number);
  bool operator==(const Context&) const = default;

  [[nodiscard]] bool holds_this_rank() const { return rows > 0; }
  /// Replaces each of the numbers, none of them negative, by its largest on any rank.
  void take_largest(int* numbers, int count) const;

  int handle;
  int rows = -1;
  int columns = -1;
  int row = -1;
  int column = -1;
};

/// Collective. The grid is kept for the context's next call.
dense::Grid& grid_of(const Context& context);

}  // namespace corbel::scalapack
