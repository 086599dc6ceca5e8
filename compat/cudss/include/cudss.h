/* The cuDSS interface, implemented by Corbel. Corbel's docs/cudss.md says what each call does. */
#ifndef CORBEL_CUDSS_H
#define CORBEL_CUDSS_H

#include <stdio.h>

#include "cudss_data_types.h"
#include "cudss_distributed_interface.h"
#include "cudss_threading_interface.h"

#ifdef __cplusplus
extern "C" {
#endif

cudssStatus_t cudssGetProperty(libraryPropertyType property, int* value);

/* A handle holds the stream, the allocators and the layers. */
cudssStatus_t cudssCreate(cudssHandle_t* handle);
cudssStatus_t cudssCreateMg(cudssHandle_t* handle, int count, const int* devices);
cudssStatus_t cudssDestroy(cudssHandle_t handle);
cudssStatus_t cudssSetStream(cudssHandle_t handle, cudaStream_t stream);
cudssStatus_t cudssSetCommLayer(cudssHandle_t handle, const char* path);
cudssStatus_t cudssSetThreadingLayer(cudssHandle_t handle, const char* path);
cudssStatus_t cudssSetDeviceMemHandler(cudssHandle_t handle,
                                       const cudssDeviceMemHandler_t* handler);
cudssStatus_t cudssGetDeviceMemHandler(cudssHandle_t handle, cudssDeviceMemHandler_t* handler);

/* A config holds the options. A getter that is given no buffer tells the size that it needs. */
cudssStatus_t cudssConfigCreate(cudssConfig_t* config);
cudssStatus_t cudssConfigDestroy(cudssConfig_t config);
cudssStatus_t cudssConfigSet(cudssConfig_t config, cudssConfigParam_t parameter, const void* value,
                             size_t bytes);
cudssStatus_t cudssConfigGet(cudssConfig_t config, cudssConfigParam_t parameter, void* value,
                             size_t bytes, size_t* written);

/* A data object holds the analysis and the factors. */
cudssStatus_t cudssDataCreate(cudssHandle_t handle, cudssData_t* data);
cudssStatus_t cudssDataDestroy(cudssHandle_t handle, cudssData_t data);
cudssStatus_t cudssDataSet(cudssHandle_t handle, cudssData_t data, cudssDataParam_t parameter,
                           const void* value, size_t bytes);
cudssStatus_t cudssDataGet(cudssHandle_t handle, cudssData_t data, cudssDataParam_t parameter,
                           void* value, size_t bytes, size_t* written);

/* Runs phases of the solution of A x = b. */
cudssStatus_t cudssExecute(cudssHandle_t handle, int phases, cudssConfig_t config, cudssData_t data,
                           cudssMatrix_t a, cudssMatrix_t x, cudssMatrix_t b);

/* A matrix object points to the caller's arrays. Any result of a getter may be left out as null. */
cudssStatus_t cudssMatrixDestroy(cudssMatrix_t matrix);
cudssStatus_t cudssMatrixGetFormat(cudssMatrix_t matrix, int* format);
cudssStatus_t cudssMatrixSetDistributionRow1d(cudssMatrix_t matrix, int64_t first, int64_t last);
cudssStatus_t cudssMatrixGetDistributionRow1d(cudssMatrix_t matrix, int64_t* first, int64_t* last);

cudssStatus_t cudssMatrixCreateDn(cudssMatrix_t* matrix, int64_t rows, int64_t columns,
                                  int64_t stride, const void* values, cudaDataType_t value_type,
                                  cudssLayout_t layout);
cudssStatus_t cudssMatrixGetDn(cudssMatrix_t matrix, int64_t* rows, int64_t* columns,
                               int64_t* stride, void** values, cudaDataType_t* value_type,
                               cudssLayout_t* layout);
cudssStatus_t cudssMatrixSetValues(cudssMatrix_t matrix, const void* values);
cudssStatus_t cudssMatrixSetCsrPointers(cudssMatrix_t matrix, const void* offsets, const void* ends,
                                        const void* indices, const void* values);

/* A non-uniform batch has an array of each size and of each pointer. */
#if CUDSS_VERSION < 800
typedef void** CorbelCudssPointers;
#else
typedef const void* const* CorbelCudssPointers;
#endif

cudssStatus_t cudssMatrixCreateBatchDn(cudssMatrix_t* matrix, int64_t count, const void* rows,
                                       const void* columns, const void* strides,
                                       CorbelCudssPointers values, cudaDataType_t index_type,
                                       cudaDataType_t value_type, cudssLayout_t layout);
cudssStatus_t cudssMatrixGetBatchDn(cudssMatrix_t matrix, int64_t* count, void** rows,
                                    void** columns, void** strides, void*** values,
                                    cudaDataType_t* index_type, cudaDataType_t* value_type,
                                    cudssLayout_t* layout);
cudssStatus_t cudssMatrixSetBatchValues(cudssMatrix_t matrix, CorbelCudssPointers values);
cudssStatus_t cudssMatrixSetBatchCsrPointers(cudssMatrix_t matrix, CorbelCudssPointers offsets,
                                             CorbelCudssPointers ends, CorbelCudssPointers indices,
                                             CorbelCudssPointers values);

#if CUDSS_VERSION < 800

cudssStatus_t cudssMatrixCreateCsr(cudssMatrix_t* matrix, int64_t rows, int64_t columns,
                                   int64_t entries, const void* offsets, const void* ends,
                                   const void* indices, const void* values,
                                   cudaDataType_t index_type, cudaDataType_t value_type,
                                   cudssMatrixType_t type, cudssMatrixViewType_t view,
                                   cudssIndexBase_t base);
cudssStatus_t cudssMatrixGetCsr(cudssMatrix_t matrix, int64_t* rows, int64_t* columns,
                                int64_t* entries, void** offsets, void** ends, void** indices,
                                void** values, cudaDataType_t* index_type,
                                cudaDataType_t* value_type, cudssMatrixType_t* type,
                                cudssMatrixViewType_t* view, cudssIndexBase_t* base);
cudssStatus_t cudssMatrixCreateBatchCsr(cudssMatrix_t* matrix, int64_t count, const void* rows,
                                        const void* columns, const void* entries,
                                        CorbelCudssPointers offsets, CorbelCudssPointers ends,
                                        CorbelCudssPointers indices, CorbelCudssPointers values,
                                        cudaDataType_t index_type, cudaDataType_t value_type,
                                        cudssMatrixType_t type, cudssMatrixViewType_t view,
                                        cudssIndexBase_t base);
cudssStatus_t cudssMatrixGetBatchCsr(cudssMatrix_t matrix, int64_t* count, void** rows,
                                     void** columns, void** entries, void*** offsets, void*** ends,
                                     void*** indices, void*** values, cudaDataType_t* index_type,
                                     cudaDataType_t* value_type, cudssMatrixType_t* type,
                                     cudssMatrixViewType_t* view, cudssIndexBase_t* base);

#else

cudssStatus_t cudssMatrixCreateCsr(cudssMatrix_t* matrix, int64_t rows, int64_t columns,
                                   int64_t entries, const void* offsets, const void* ends,
                                   const void* indices, const void* values,
                                   cudaDataType_t offset_type, cudaDataType_t index_type,
                                   cudaDataType_t value_type, cudssMatrixType_t type,
                                   cudssMatrixViewType_t view, cudssIndexBase_t base);
cudssStatus_t cudssMatrixGetCsr(cudssMatrix_t matrix, int64_t* rows, int64_t* columns,
                                int64_t* entries, void** offsets, void** ends, void** indices,
                                void** values, cudaDataType_t* offset_type,
                                cudaDataType_t* index_type, cudaDataType_t* value_type,
                                cudssMatrixType_t* type, cudssMatrixViewType_t* view,
                                cudssIndexBase_t* base);
cudssStatus_t cudssMatrixCreateBatchCsr(cudssMatrix_t* matrix, int64_t count, const void* rows,
                                        const void* columns, const void* entries,
                                        CorbelCudssPointers offsets, CorbelCudssPointers ends,
                                        CorbelCudssPointers indices, CorbelCudssPointers values,
                                        cudaDataType_t offset_type, cudaDataType_t index_type,
                                        cudaDataType_t value_type, cudssMatrixType_t type,
                                        cudssMatrixViewType_t view, cudssIndexBase_t base);
cudssStatus_t cudssMatrixGetBatchCsr(cudssMatrix_t matrix, int64_t* count, void** rows,
                                     void** columns, void** entries, void*** offsets, void*** ends,
                                     void*** indices, void*** values, cudaDataType_t* offset_type,
                                     cudaDataType_t* index_type, cudaDataType_t* value_type,
                                     cudssMatrixType_t* type, cudssMatrixViewType_t* view,
                                     cudssIndexBase_t* base);

cudssStatus_t cudssSetMgStreams(cudssHandle_t handle, const cudaStream_t* streams, int count);
cudssStatus_t cudssSetJitCacheDir(cudssHandle_t handle, const char* path);
cudssStatus_t cudssSetPinnedMemHandler(cudssHandle_t handle,
                                       const cudssPinnedMemHandler_t* handler);
cudssStatus_t cudssGetPinnedMemHandler(cudssHandle_t handle, cudssPinnedMemHandler_t* handler);

/* The log belongs to the process. */
cudssStatus_t cudssLoggerSetLevel(int level);
cudssStatus_t cudssLoggerSetMask(int mask);
cudssStatus_t cudssLoggerSetCallback(cudssLoggerCallback_t callback);
cudssStatus_t cudssLoggerSetFile(FILE* file);
cudssStatus_t cudssLoggerOpenFile(const char* path);
cudssStatus_t cudssLoggerForceDisable(void);

#endif

#ifdef __cplusplus
}
#endif

#endif
