#include "c_api/grid.hpp"

#include "c_api/communicator.hpp"
#include "c_api/guard.hpp"

using namespace corbel;
using namespace corbel::c_api;

corbel_status corbel_grid_create(const corbel_communicator* communicator, int rows, int columns,
                                 corbel_grid_order order, corbel_device device,
                                 corbel_grid** result) {
  return guard(__func__, [&] {
    const Communicator& ranks = required(communicator, "communicator").ranks;
    dense::GridOptions options;
    ranks.together([&] {
      required(result, "result") = nullptr;
      options.order = enumerator(order, dense::GridOrder::column_major, "order");
      options.device = to_device(device);
    });
    *result = new corbel_grid{ranks, dense::Grid(ranks, rows, columns, options)};
  });
}

void corbel_grid_destroy(corbel_grid* grid) { delete grid; }

corbel_status corbel_grid_describe(const corbel_grid* grid, int* row, int* column,
                                   corbel_device* device) {
  return guard(__func__, [&] {
    const dense::Grid& places = required(grid, "grid").grid;
    if (row != nullptr) *row = places.row();
    if (column != nullptr) *column = places.column();
    if (device != nullptr) *device = static_cast<corbel_device>(places.device());
  });
}

corbel_status corbel_grid_set_stream(corbel_grid* grid, struct CUstream_st* stream) {
  return guard(__func__, [&] { required(grid, "grid").grid.set_stream(stream); });
}

corbel_status corbel_grid_release_workspace(corbel_grid* grid) {
  return guard(__func__, [&] { required(grid, "grid").grid.release_workspace(); });
}

int64_t corbel_local_count(int64_t size, int64_t block, int rank, int source, int ranks) {
  int64_t count = -1;
  guard(__func__, [&] { count = dense::local_count(size, block, rank, source, ranks); });
  return count;
}

int64_t corbel_global_index(int64_t local, int64_t block, int rank, int source, int ranks) {
  int64_t index = -1;
  guard(__func__, [&] { index = dense::global_index(local, block, rank, source, ranks); });
  return index;
}

corbel_status corbel_cyclic_create(corbel_scalar scalar, void* local, int64_t stride, int64_t rows,
                                   int64_t columns, int64_t row_block, int64_t column_block,
                                   int row_source, int column_source, corbel_cyclic** result) {
  return guard(__func__, [&] {
    required(result, "result") = nullptr;
    const dense::ScalarType type =
        with_scalar(scalar, []<class T>(T) { return dense::scalar_type_of<T>; });
    *result = new corbel_cyclic{
        {{local, type},
         {rows, columns, row_block, column_block, row_source, column_source, stride}}};
  });
}

corbel_status corbel_cyclic_set_part(corbel_cyclic* view, int64_t first_row, int64_t first_column,
                                     int64_t rows, int64_t columns) {
  return guard(__func__, [&] {
    dense::View& part = required(view, "view").view;
    part = {part.local, part.layout, first_row, first_column, rows, columns};
  });
}

void corbel_cyclic_destroy(corbel_cyclic* view) { delete view; }
