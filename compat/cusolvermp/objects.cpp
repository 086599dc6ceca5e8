// Handles, grids and descriptors.
#include <utility>

#include "boundary.hpp"

using namespace corbel;
using namespace corbel::cusolvermp;

cusolverStatus_t cusolverMpCreate(cusolverMpHandle_t* handle, int device, cudaStream_t stream) {
  return guard(__func__, [&] {
    required(handle, "handle") = nullptr;
    const OnDevice exists(device);
    *handle = new cusolverMpHandle{device, stream};
  });
}

cusolverStatus_t cusolverMpDestroy(cusolverMpHandle_t handle) {
  return guard(__func__, [&] { delete handle; });
}

cusolverStatus_t cusolverMpGetStream(cusolverMpHandle_t handle, cudaStream_t* stream) {
  return guard(__func__, [&] { required(stream, "stream") = required(handle, "handle").stream; });
}

cusolverStatus_t cusolverMpSetStream(cusolverMpHandle_t handle, cudaStream_t stream) {
  return guard(__func__, [&] { required(handle, "handle").stream = stream; });
}

cusolverStatus_t cusolverMpGetVersion(cusolverMpHandle_t /*handle*/, int* version) {
  return guard(__func__, [&] { required(version, "version") = CUSOLVERMP_VERSION; });
}

cusolverStatus_t cusolverMpCreateDeviceGrid(cusolverMpHandle_t handle, cusolverMpGrid_t* grid,
                                            void* comm, int32_t rows, int32_t columns,
                                            cusolverMpGridMapping_t mapping) {
  return guard(__func__, [&] {
    required(grid, "grid") = nullptr;
    const OnDevice device(required(handle, "handle").device);
    const Communicator* cal = find_cal(comm);
    const Communicator ranks =
        cal != nullptr ? *cal : Communicator::from_nccl(static_cast<ncclComm*>(comm));
    const bool by_rows = mapping == CUSOLVERMP_GRID_MAPPING_ROW_MAJOR;
    ranks.together([&] {
      if (!by_rows && mapping != CUSOLVERMP_GRID_MAPPING_COL_MAJOR) {
        throw InputError("the mapping is neither of its two constants");
      }
    });
    // Not `automatic`: the CPU could not read the caller's device memory.
    const dense::GridOptions options{
        .order = by_rows ? dense::GridOrder::row_major : dense::GridOrder::column_major,
        .device = has_gpu() ? Device::gpu : Device::cpu};
    *grid = new cusolverMpGrid{std::make_shared<Arrangement>(
        Arrangement{comm, options.order, ranks, dense::Grid(ranks, rows, columns, options)})};
  });
}

cusolverStatus_t cusolverMpDestroyGrid(cusolverMpGrid_t grid) {
  return guard(__func__, [&] { delete grid; });
}

cusolverStatus_t cusolverMpCreateMatrixDesc(cusolverMpMatrixDescriptor_t* layout,
                                            cusolverMpGrid_t grid, cudaDataType_t type, int64_t m,
                                            int64_t n, int64_t mb, int64_t nb, uint32_t first_row,
                                            uint32_t first_column, int64_t leading_dimension) {
  return guard(__func__, [&] {
    required(layout, "layout") = nullptr;
    const dense::Grid& places = required(grid, "grid").arrangement->grid;
    if (m < 0 || n < 0 || mb < 1 || nb < 1)
      throw InputError("a size is negative, or a block empty");
    if (std::cmp_greater_equal(first_row, places.rows()) ||
        std::cmp_greater_equal(first_column, places.columns())) {
      throw InputError("the first block's place is outside the grid");
    }
    const dense::Layout made{m,
                             n,
                             mb,
                             nb,
                             static_cast<int>(first_row),
                             static_cast<int>(first_column),
                             leading_dimension};
    if (leading_dimension <
        dense::local_count(m, mb, places.row(), made.row_source, places.rows())) {
      throw InputError("the leading dimension is less than this rank's number of rows");
    }
    *layout = new cusolverMpMatrixDescriptor{grid->arrangement, scalar_type(type), made};
  });
}

cusolverStatus_t cusolverMpDestroyMatrixDesc(cusolverMpMatrixDescriptor_t layout) {
  return guard(__func__, [&] { delete layout; });
}

int64_t cusolverMpNUMROC(int64_t n, int64_t block, uint32_t place, uint32_t first,
                         uint32_t places) {
  int64_t count = 0;
  guard(__func__, [&] {
    if (places == 0) throw InputError("there are no places");
    count = dense::local_count(n, block, static_cast<int>(place % places),
                               static_cast<int>(first % places), static_cast<int>(places));
  });
  return count;
}

cusolverStatus_t cusolverMpBufferRegister(cusolverMpGrid_t grid, void* /*workspace*/,
                                          size_t /*bytes*/) {
  return guard(__func__, [&] { required(grid, "grid"); });
}

cusolverStatus_t cusolverMpBufferDeregister(cusolverMpGrid_t grid, void* /*workspace*/) {
  return guard(__func__, [&] { required(grid, "grid"); });
}
