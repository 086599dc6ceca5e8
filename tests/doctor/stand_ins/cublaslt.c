// cuBLASLt for the emulated card, and for operands of 0 and ±1. It is compiled against the
// toolkit's header, and so checks the doctor's own account of the interface. With
// FAULT_CUBLASLT=skip, the second suggestion leaves a column unwritten.
#include <cublasLt.h>

#include "fault.h"

// NOLINTBEGIN(readability-identifier-naming)

typedef struct Layout {
  cudaDataType type;
  uint64_t rows;
  uint64_t columns;
  int64_t stride;
} Layout;

static cublasStatus_t status(int is_valid) {
  return is_valid ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

static cublasStatus_t release(void* object) {
  free(object);
  return CUBLAS_STATUS_SUCCESS;
}

static int sign_at(const void* data, const Layout* layout, uint64_t i, uint64_t j) {
  const uint64_t place = i + j * layout->stride;
  const uint64_t bytes = layout->type == CUDA_R_64F ? 8 : layout->type == CUDA_R_8F_E4M3 ? 1 : 2;
  const signed char top = ((const signed char*)data)[(place + 1) * bytes - 1];
  return (top > 0) - (top < 0);
}

static void store(void* data, const Layout* layout, uint64_t place, float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  const uint32_t half = (bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - (112 << 10));
  if (layout->type == CUDA_R_64F) ((double*)data)[place] = value;
  if (layout->type == CUDA_R_16BF) ((uint16_t*)data)[place] = bits >> 16;
  if (layout->type == CUDA_R_16F) ((uint16_t*)data)[place] = value == 0 ? 0 : half;
}

size_t cublasLtGetVersion(void) { return 120604; }

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) { return status(!!(*handle = malloc(1))); }
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return release(handle); }

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return status(!!(*preference = malloc(sizeof **preference)));
}
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return release(preference);
}
cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void* value, size_t bytes) {
  return status(preference && value && attribute == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES &&
                bytes == sizeof(uint64_t));
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* operation,
                                        cublasComputeType_t compute, cudaDataType_t scale) {
  *operation = malloc(sizeof **operation);
  return status((compute == CUBLAS_COMPUTE_32F && scale == CUDA_R_32F) ||
                (compute == CUBLAS_COMPUTE_64F && scale == CUDA_R_64F));
}
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  return release(operation);
}
cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void* value, size_t bytes) {
  return status(operation && attribute == CUBLASLT_MATMUL_DESC_TRANSA && bytes == sizeof(int32_t) &&
                *(const int32_t*)value == CUBLAS_OP_T);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t stride) {
  *layout = malloc(sizeof **layout);
  *(Layout*)*layout = (Layout){type, rows, columns, stride};
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  return release(layout);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle,
                                              cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int room,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int* count) {
  *count = 3;
  for (int k = 0; k < *count; ++k) {
    results[k] = (cublasLtMatmulHeuristicResult_t){.algo = {{k}}, .state = status(k < 2)};
  }
  return status(handle && operation && a && b && c == d && preference && room >= *count);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                              const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                              const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
                              const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
  const Layout* left = (const Layout*)a_layout;
  const Layout* result = (const Layout*)d_layout;
  const int is_double = result->type == CUDA_R_64F;
  const double scale = is_double ? *(const double*)alpha : *(const float*)alpha;
  const double keep = is_double ? *(const double*)beta : *(const float*)beta;
  crash_or_hang("FAULT_CUBLASLT");
  const int skips = is_planted("FAULT_CUBLASLT", "skip") && algorithm->data[0] == 1;
  for (uint64_t j = skips; j < result->columns; ++j) {
    for (uint64_t i = 0; i < result->rows; ++i) {
      int sum = 0;
      for (uint64_t p = 0; p < left->rows; ++p) {
        sum += sign_at(a, left, p, i) * sign_at(b, (const Layout*)b_layout, p, j);
      }
      store(d, result, i + j * result->stride, (float)(scale * sum));
    }
  }
  return status(handle && operation && keep == 0 && c == d && c_layout == d_layout &&
                algorithm->data[0] < 2 && workspace && workspace_bytes > 0 && !stream);
}

// NOLINTEND(readability-identifier-naming)
