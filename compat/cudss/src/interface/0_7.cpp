// What is peculiar to the interface of cuDSS 0.7: offsets have the type of the indices.
#include "matrix.hpp"

const int corbel::cudss::interface_version = CUDSS_VERSION;

using namespace corbel::cudss;

cudssStatus_t cudssMatrixCreateCsr(cudssMatrix_t* matrix, int64_t rows, int64_t columns,
                                   int64_t entries, const void* offsets, const void* ends,
                                   const void* indices, const void* values,
                                   cudaDataType_t index_type, cudaDataType_t value_type,
                                   cudssMatrixType_t type, cudssMatrixViewType_t view,
                                   cudssIndexBase_t base) {
  return guard(__func__, [&] {
    create_single(matrix, CUDSS_MFORMAT_CSR, {rows, columns, entries},
                  {offsets, ends, indices, values},
                  {index_type, index_type, value_type, type, view, base});
  });
}

cudssStatus_t cudssMatrixGetCsr(cudssMatrix_t matrix, int64_t* rows, int64_t* columns,
                                int64_t* entries, void** offsets, void** ends, void** indices,
                                void** values, cudaDataType_t* index_type,
                                cudaDataType_t* value_type, cudssMatrixType_t* type,
                                cudssMatrixViewType_t* view, cudssIndexBase_t* base) {
  return guard(__func__, [&] {
    get_csr(matrix, {rows, columns, entries}, {offsets, ends, indices, values},
            {nullptr, index_type, value_type, type, view, base});
  });
}

cudssStatus_t cudssMatrixCreateBatchCsr(cudssMatrix_t* matrix, int64_t count, const void* rows,
                                        const void* columns, const void* entries,
                                        CorbelCudssPointers offsets, CorbelCudssPointers ends,
                                        CorbelCudssPointers indices, CorbelCudssPointers values,
                                        cudaDataType_t index_type, cudaDataType_t value_type,
                                        cudssMatrixType_t type, cudssMatrixViewType_t view,
                                        cudssIndexBase_t base) {
  return guard(__func__, [&] {
    create_batch(matrix, CUDSS_MFORMAT_CSR, count, {rows, columns, entries},
                 {offsets, ends, indices, values},
                 {index_type, index_type, value_type, type, view, base});
  });
}

cudssStatus_t cudssMatrixGetBatchCsr(cudssMatrix_t matrix, int64_t* count, void** rows,
                                     void** columns, void** entries, void*** offsets, void*** ends,
                                     void*** indices, void*** values, cudaDataType_t* index_type,
                                     cudaDataType_t* value_type, cudssMatrixType_t* type,
                                     cudssMatrixViewType_t* view, cudssIndexBase_t* base) {
  return guard(__func__, [&] {
    get_batch_csr(matrix, count, {rows, columns, entries}, {offsets, ends, indices, values},
                  {nullptr, index_type, value_type, type, view, base});
  });
}
