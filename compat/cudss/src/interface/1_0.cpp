// What is peculiar to the interface of cuDSS 1.0: a type for offsets, more handlers, and the
// logger.
#include <algorithm>

#include "device.hpp"
#include "handle.hpp"
#include "matrix.hpp"

const int corbel::cudss::interface_version = CUDSS_VERSION;

using namespace corbel::cudss;

cudssStatus_t cudssMatrixCreateCsr(cudssMatrix_t* matrix, int64_t rows, int64_t columns,
                                   int64_t entries, const void* offsets, const void* ends,
                                   const void* indices, const void* values,
                                   cudaDataType_t offset_type, cudaDataType_t index_type,
                                   cudaDataType_t value_type, cudssMatrixType_t type,
                                   cudssMatrixViewType_t view, cudssIndexBase_t base) {
  return guard(__func__, [&] {
    create_single(matrix, CUDSS_MFORMAT_CSR, {rows, columns, entries},
                  {offsets, ends, indices, values},
                  {offset_type, index_type, value_type, type, view, base});
  });
}

cudssStatus_t cudssMatrixGetCsr(cudssMatrix_t matrix, int64_t* rows, int64_t* columns,
                                int64_t* entries, void** offsets, void** ends, void** indices,
                                void** values, cudaDataType_t* offset_type,
                                cudaDataType_t* index_type, cudaDataType_t* value_type,
                                cudssMatrixType_t* type, cudssMatrixViewType_t* view,
                                cudssIndexBase_t* base) {
  return guard(__func__, [&] {
    get_csr(matrix, {rows, columns, entries}, {offsets, ends, indices, values},
            {offset_type, index_type, value_type, type, view, base});
  });
}

cudssStatus_t cudssMatrixCreateBatchCsr(cudssMatrix_t* matrix, int64_t count, const void* rows,
                                        const void* columns, const void* entries,
                                        CorbelCudssPointers offsets, CorbelCudssPointers ends,
                                        CorbelCudssPointers indices, CorbelCudssPointers values,
                                        cudaDataType_t offset_type, cudaDataType_t index_type,
                                        cudaDataType_t value_type, cudssMatrixType_t type,
                                        cudssMatrixViewType_t view, cudssIndexBase_t base) {
  return guard(__func__, [&] {
    create_batch(matrix, CUDSS_MFORMAT_CSR, count, {rows, columns, entries},
                 {offsets, ends, indices, values},
                 {offset_type, index_type, value_type, type, view, base});
  });
}

cudssStatus_t cudssMatrixGetBatchCsr(cudssMatrix_t matrix, int64_t* count, void** rows,
                                     void** columns, void** entries, void*** offsets, void*** ends,
                                     void*** indices, void*** values, cudaDataType_t* offset_type,
                                     cudaDataType_t* index_type, cudaDataType_t* value_type,
                                     cudssMatrixType_t* type, cudssMatrixViewType_t* view,
                                     cudssIndexBase_t* base) {
  return guard(__func__, [&] {
    get_batch_csr(matrix, count, {rows, columns, entries}, {offsets, ends, indices, values},
                  {offset_type, index_type, value_type, type, view, base});
  });
}

cudssStatus_t cudssSetMgStreams(cudssHandle_t handle, const cudaStream_t* streams, int count) {
  return guard(__func__, [&] {
    const auto devices = std::max<std::ptrdiff_t>(std::ssize(live(handle).devices), 1);
    if (count != devices) {
      invalid("there are ", count, " streams for the handle's ", devices, " devices");
    }
    // The caller's arrays are on the first device, and each call ends its work on the others.
    handle->stream = usable_stream(required(streams, "the array of streams"));
  });
}

cudssStatus_t cudssSetJitCacheDir(cudssHandle_t handle, const char* /*path*/) {
  return guard(__func__, [&] {
    live(handle);
    log(Level::hint, "Corbel compiles nothing at run time, and needs no cache");
  });
}

cudssStatus_t cudssSetPinnedMemHandler(cudssHandle_t handle,
                                       const cudssPinnedMemHandler_t* handler) {
  return guard(__func__, [&] {
    set_handler(live(handle).pinned_handler, handler);
    log(Level::hint, "Corbel keeps this handler, but does not call it");
  });
}

cudssStatus_t cudssGetPinnedMemHandler(cudssHandle_t handle, cudssPinnedMemHandler_t* handler) {
  return guard(__func__, [&] { get_handler(live(handle).pinned_handler, handler); });
}

cudssStatus_t cudssLoggerSetLevel(int level) {
  return guard(__func__, [&] {
    if (level < 0 || level > highest_level) {
      invalid("the level is ", level, "; use 0 to ", highest_level);
    }
    set_log_mask(mask_up_to(level));
  });
}

cudssStatus_t cudssLoggerSetMask(int mask) {
  return guard(__func__, [&] { set_log_mask(mask); });
}

cudssStatus_t cudssLoggerSetCallback(cudssLoggerCallback_t callback) {
  return guard(__func__, [&] { set_log_function(callback); });
}

cudssStatus_t cudssLoggerSetFile(FILE* file) {
  return guard(__func__, [&] { set_log_stream(file); });
}

cudssStatus_t cudssLoggerOpenFile(const char* path) {
  return guard(__func__, [&] {
    if (!open_log_file(&required(path, "the path"))) invalid("cannot write the log to ", path);
  });
}

cudssStatus_t cudssLoggerForceDisable() { return guard(__func__, disable_log); }
