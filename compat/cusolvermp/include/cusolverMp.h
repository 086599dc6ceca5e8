/* Corbel's implementation of cuSOLVERMp's interface. docs/cusolvermp.md has the differences. */
#ifndef CORBEL_COMPAT_CUSOLVERMP_H
#define CORBEL_COMPAT_CUSOLVERMP_H

#include <stddef.h>
#include <stdint.h>

#include <cal.h>
#include <cuda_runtime.h>
#include <cusolverDn.h>
#if defined(__has_include)
#if __has_include(<nccl.h>)
#include <nccl.h>
#endif
#endif

/* The first version that takes an NCCL communicator. Define the minor number as 6 for a client
 * that should choose CAL. */
#define CUSOLVERMP_VER_MAJOR 0
#ifndef CUSOLVERMP_VER_MINOR
#define CUSOLVERMP_VER_MINOR 7
#endif
#define CUSOLVERMP_VER_PATCH 0
#define CUSOLVERMP_VERSION \
  (CUSOLVERMP_VER_MAJOR * 1000 + CUSOLVERMP_VER_MINOR * 100 + CUSOLVERMP_VER_PATCH)

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming) */

typedef struct cusolverMpHandle* cusolverMpHandle_t;
typedef struct cusolverMpGrid* cusolverMpGrid_t;
typedef struct cusolverMpMatrixDescriptor* cusolverMpMatrixDescriptor_t;
typedef struct cusolverMpGesvdDescriptor* cusolverMpGesvdDescriptor_t;

typedef enum {
  CUSOLVERMP_GRID_MAPPING_COL_MAJOR = 0,
  CUSOLVERMP_GRID_MAPPING_ROW_MAJOR = 1
} cusolverMpGridMapping_t;

/* Where there is no GPU, device memory means host memory, and the work is done on the CPU. */
cusolverStatus_t cusolverMpCreate(cusolverMpHandle_t* handle, int device, cudaStream_t stream);
cusolverStatus_t cusolverMpDestroy(cusolverMpHandle_t handle);
cusolverStatus_t cusolverMpGetStream(cusolverMpHandle_t handle, cudaStream_t* stream);
cusolverStatus_t cusolverMpSetStream(cusolverMpHandle_t handle, cudaStream_t stream);
cusolverStatus_t cusolverMpGetVersion(cusolverMpHandle_t handle, int* version);

/* `comm` is a cal_comm_t or an ncclComm_t, of rows x columns ranks, which all make the call. */
cusolverStatus_t cusolverMpCreateDeviceGrid(cusolverMpHandle_t handle, cusolverMpGrid_t* grid,
                                            void* comm, int32_t rows, int32_t columns,
                                            cusolverMpGridMapping_t mapping);
cusolverStatus_t cusolverMpDestroyGrid(cusolverMpGrid_t grid);

/* An m x n matrix in blocks of mb x nb, the first of which is at that place in the grid. */
cusolverStatus_t cusolverMpCreateMatrixDesc(cusolverMpMatrixDescriptor_t* layout,
                                            cusolverMpGrid_t grid, cudaDataType_t type, int64_t m,
                                            int64_t n, int64_t mb, int64_t nb, uint32_t first_row,
                                            uint32_t first_column, int64_t leading_dimension);
cusolverStatus_t cusolverMpDestroyMatrixDesc(cusolverMpMatrixDescriptor_t layout);

/* How many of n rows or columns fall to `place`, of `places`, if `first` has the first block. */
int64_t cusolverMpNUMROC(int64_t n, int64_t block, uint32_t place, uint32_t first, uint32_t places);

/* From here on a matrix is four arguments: the rank's part in device memory, the first row and
 * column of the submatrix, from 1, and the layout. */

/* Between a submatrix and a whole matrix in the host memory of `root`. */
cusolverStatus_t cusolverMpMatrixScatterH2D(cusolverMpHandle_t handle, int64_t m, int64_t n,
                                            void* a, int64_t ia, int64_t ja,
                                            cusolverMpMatrixDescriptor_t a_layout, int root,
                                            const void* whole, int64_t leading_dimension);
cusolverStatus_t cusolverMpMatrixGatherD2H(cusolverMpHandle_t handle, int64_t m, int64_t n,
                                           const void* a, int64_t ia, int64_t ja,
                                           cusolverMpMatrixDescriptor_t a_layout, int root,
                                           void* whole, int64_t leading_dimension);

/* Corbel manages its own workspace. The sizes that it asks for are small, and the workspace is not
 * used, so registering it has no effect. */
cusolverStatus_t cusolverMpBufferRegister(cusolverMpGrid_t grid, void* workspace, size_t bytes);
cusolverStatus_t cusolverMpBufferDeregister(cusolverMpGrid_t grid, void* workspace);

/* P A = L U. The pivots are global row numbers, from 1; docs/cusolvermp.md says which a rank holds.
 */
cusolverStatus_t cusolverMpGetrf_bufferSize(cusolverMpHandle_t handle, int64_t m, int64_t n,
                                            const void* a, int64_t ia, int64_t ja,
                                            cusolverMpMatrixDescriptor_t a_layout,
                                            const int64_t* pivots, cudaDataType_t type,
                                            size_t* device_bytes, size_t* host_bytes);
cusolverStatus_t cusolverMpGetrf(cusolverMpHandle_t handle, int64_t m, int64_t n, void* a,
                                 int64_t ia, int64_t ja, cusolverMpMatrixDescriptor_t a_layout,
                                 int64_t* pivots, cudaDataType_t type, void* device_work,
                                 size_t device_bytes, void* host_work, size_t host_bytes,
                                 int* info);

/* B = op(A)^-1 B, from those factors. */
cusolverStatus_t cusolverMpGetrs_bufferSize(cusolverMpHandle_t handle, cublasOperation_t operation,
                                            int64_t n, int64_t nrhs, const void* a, int64_t ia,
                                            int64_t ja, cusolverMpMatrixDescriptor_t a_layout,
                                            const int64_t* pivots, const void* b, int64_t ib,
                                            int64_t jb, cusolverMpMatrixDescriptor_t b_layout,
                                            cudaDataType_t type, size_t* device_bytes,
                                            size_t* host_bytes);
cusolverStatus_t cusolverMpGetrs(cusolverMpHandle_t handle, cublasOperation_t operation, int64_t n,
                                 int64_t nrhs, const void* a, int64_t ia, int64_t ja,
                                 cusolverMpMatrixDescriptor_t a_layout, const int64_t* pivots,
                                 void* b, int64_t ib, int64_t jb,
                                 cusolverMpMatrixDescriptor_t b_layout, cudaDataType_t type,
                                 void* device_work, size_t device_bytes, void* host_work,
                                 size_t host_bytes, int* info);

/* Cholesky's factor of one triangle. */
cusolverStatus_t cusolverMpPotrf_bufferSize(cusolverMpHandle_t handle, cublasFillMode_t triangle,
                                            int64_t n, const void* a, int64_t ia, int64_t ja,
                                            cusolverMpMatrixDescriptor_t a_layout,
                                            cudaDataType_t type, size_t* device_bytes,
                                            size_t* host_bytes);
cusolverStatus_t cusolverMpPotrf(cusolverMpHandle_t handle, cublasFillMode_t triangle, int64_t n,
                                 void* a, int64_t ia, int64_t ja,
                                 cusolverMpMatrixDescriptor_t a_layout, cudaDataType_t type,
                                 void* device_work, size_t device_bytes, void* host_work,
                                 size_t host_bytes, int* info);

/* B = A^-1 B, from that factor. */
cusolverStatus_t cusolverMpPotrs_bufferSize(cusolverMpHandle_t handle, cublasFillMode_t triangle,
                                            int64_t n, int64_t nrhs, const void* a, int64_t ia,
                                            int64_t ja, cusolverMpMatrixDescriptor_t a_layout,
                                            const void* b, int64_t ib, int64_t jb,
                                            cusolverMpMatrixDescriptor_t b_layout,
                                            cudaDataType_t type, size_t* device_bytes,
                                            size_t* host_bytes);
cusolverStatus_t cusolverMpPotrs(cusolverMpHandle_t handle, cublasFillMode_t triangle, int64_t n,
                                 int64_t nrhs, const void* a, int64_t ia, int64_t ja,
                                 cusolverMpMatrixDescriptor_t a_layout, void* b, int64_t ib,
                                 int64_t jb, cusolverMpMatrixDescriptor_t b_layout,
                                 cudaDataType_t type, void* device_work, size_t device_bytes,
                                 void* host_work, size_t host_bytes, int* info);

/* A = Q R. `tau` has a number for each of the rank's columns. */
cusolverStatus_t cusolverMpGeqrf_bufferSize(cusolverMpHandle_t handle, int64_t m, int64_t n,
                                            const void* a, int64_t ia, int64_t ja,
                                            cusolverMpMatrixDescriptor_t a_layout,
                                            cudaDataType_t type, size_t* device_bytes,
                                            size_t* host_bytes);
cusolverStatus_t cusolverMpGeqrf(cusolverMpHandle_t handle, int64_t m, int64_t n, void* a,
                                 int64_t ia, int64_t ja, cusolverMpMatrixDescriptor_t a_layout,
                                 void* tau, cudaDataType_t type, void* device_work,
                                 size_t device_bytes, void* host_work, size_t host_bytes,
                                 int* info);

/* Multiplies the m x n matrix C by op(Q), which is made of k reflectors. */
cusolverStatus_t cusolverMpOrmqr_bufferSize(cusolverMpHandle_t handle, cublasSideMode_t side,
                                            cublasOperation_t operation, int64_t m, int64_t n,
                                            int64_t k, const void* a, int64_t ia, int64_t ja,
                                            cusolverMpMatrixDescriptor_t a_layout, const void* tau,
                                            const void* c, int64_t ic, int64_t jc,
                                            cusolverMpMatrixDescriptor_t c_layout,
                                            cudaDataType_t type, size_t* device_bytes,
                                            size_t* host_bytes);
cusolverStatus_t cusolverMpOrmqr(cusolverMpHandle_t handle, cublasSideMode_t side,
                                 cublasOperation_t operation, int64_t m, int64_t n, int64_t k,
                                 const void* a, int64_t ia, int64_t ja,
                                 cusolverMpMatrixDescriptor_t a_layout, const void* tau, void* c,
                                 int64_t ic, int64_t jc, cusolverMpMatrixDescriptor_t c_layout,
                                 cudaDataType_t type, void* device_work, size_t device_bytes,
                                 void* host_work, size_t host_bytes, int* info);

/* Replaces k reflectors by the first n columns of Q. */
cusolverStatus_t cusolverMpOrgqr_bufferSize(cusolverMpHandle_t handle, int64_t m, int64_t n,
                                            int64_t k, const void* a, int64_t ia, int64_t ja,
                                            cusolverMpMatrixDescriptor_t a_layout, const void* tau,
                                            cudaDataType_t type, size_t* device_bytes,
                                            size_t* host_bytes);
cusolverStatus_t cusolverMpOrgqr(cusolverMpHandle_t handle, int64_t m, int64_t n, int64_t k,
                                 void* a, int64_t ia, int64_t ja,
                                 cusolverMpMatrixDescriptor_t a_layout, const void* tau,
                                 cudaDataType_t type, void* device_work, size_t device_bytes,
                                 void* host_work, size_t host_bytes, int* info);

/* The solution of op(A) X = B in least squares, or of least norm. B has max(m, n) rows. */
cusolverStatus_t cusolverMpGels_bufferSize(
    cusolverMpHandle_t handle, cublasOperation_t operation, int64_t m, int64_t n, int64_t nrhs,
    const void* a, int64_t ia, int64_t ja, cusolverMpMatrixDescriptor_t a_layout, const void* b,
    int64_t ib, int64_t jb, cusolverMpMatrixDescriptor_t b_layout, cudaDataType_t type,
    size_t* device_bytes, size_t* host_bytes);
cusolverStatus_t cusolverMpGels(cusolverMpHandle_t handle, cublasOperation_t operation, int64_t m,
                                int64_t n, int64_t nrhs, void* a, int64_t ia, int64_t ja,
                                cusolverMpMatrixDescriptor_t a_layout, void* b, int64_t ib,
                                int64_t jb, cusolverMpMatrixDescriptor_t b_layout,
                                cudaDataType_t type, void* device_work, size_t device_bytes,
                                void* host_work, size_t host_bytes, int* info);

/* All eigenvalues, on every rank, and the eigenvectors unless `*job` is 'N'. */
cusolverStatus_t cusolverMpSyevd_bufferSize(
    cusolverMpHandle_t handle, const char* job, cublasFillMode_t triangle, int64_t n, const void* a,
    int64_t ia, int64_t ja, cusolverMpMatrixDescriptor_t a_layout, const void* values,
    const void* z, int64_t iz, int64_t jz, cusolverMpMatrixDescriptor_t z_layout,
    cudaDataType_t type, size_t* device_bytes, size_t* host_bytes);
cusolverStatus_t cusolverMpSyevd(cusolverMpHandle_t handle, const char* job,
                                 cublasFillMode_t triangle, int64_t n, void* a, int64_t ia,
                                 int64_t ja, cusolverMpMatrixDescriptor_t a_layout, void* values,
                                 void* z, int64_t iz, int64_t jz,
                                 cusolverMpMatrixDescriptor_t z_layout, cudaDataType_t type,
                                 void* device_work, size_t device_bytes, void* host_work,
                                 size_t host_bytes, int* info);

/* The same for a pencil with a positive definite B. */
cusolverStatus_t cusolverMpSygvd_bufferSize(cusolverMpHandle_t handle, cusolverEigType_t pencil,
                                            cusolverEigMode_t job, cublasFillMode_t triangle,
                                            int64_t n, int64_t ia, int64_t ja,
                                            cusolverMpMatrixDescriptor_t a_layout, int64_t ib,
                                            int64_t jb, cusolverMpMatrixDescriptor_t b_layout,
                                            int64_t iz, int64_t jz,
                                            cusolverMpMatrixDescriptor_t z_layout,
                                            cudaDataType_t type, size_t* device_bytes,
                                            size_t* host_bytes);
cusolverStatus_t cusolverMpSygvd(cusolverMpHandle_t handle, cusolverEigType_t pencil,
                                 cusolverEigMode_t job, cublasFillMode_t triangle, int64_t n,
                                 void* a, int64_t ia, int64_t ja,
                                 cusolverMpMatrixDescriptor_t a_layout, void* b, int64_t ib,
                                 int64_t jb, cusolverMpMatrixDescriptor_t b_layout, void* values,
                                 void* z, int64_t iz, int64_t jz,
                                 cusolverMpMatrixDescriptor_t z_layout, cudaDataType_t type,
                                 void* device_work, size_t device_bytes, void* host_work,
                                 size_t host_bytes, int* info);

/* The thin singular value decomposition. `summary` may be null. */
cusolverStatus_t cusolverMpGesvd_bufferSize(
    cusolverMpHandle_t handle, cusolverMpGesvdDescriptor_t summary, cusolverEigMode_t u_job,
    cusolverEigMode_t vt_job, int64_t m, int64_t n, const void* a, int64_t ia, int64_t ja,
    cusolverMpMatrixDescriptor_t a_layout, const void* values, const void* u, int64_t iu,
    int64_t ju, cusolverMpMatrixDescriptor_t u_layout, const void* vt, int64_t ivt, int64_t jvt,
    cusolverMpMatrixDescriptor_t vt_layout, cudaDataType_t type, size_t* device_bytes,
    size_t* host_bytes);
cusolverStatus_t cusolverMpGesvd(cusolverMpHandle_t handle, cusolverMpGesvdDescriptor_t summary,
                                 cusolverEigMode_t u_job, cusolverEigMode_t vt_job, int64_t m,
                                 int64_t n, void* a, int64_t ia, int64_t ja,
                                 cusolverMpMatrixDescriptor_t a_layout, void* values, void* u,
                                 int64_t iu, int64_t ju, cusolverMpMatrixDescriptor_t u_layout,
                                 void* vt, int64_t ivt, int64_t jvt,
                                 cusolverMpMatrixDescriptor_t vt_layout, cudaDataType_t type,
                                 void* device_work, size_t device_bytes, void* host_work,
                                 size_t host_bytes, int* info);

/* What the last cusolverMpGesvd that was given the descriptor found. */
typedef enum {
  CUSOLVERMP_GESVD_DESCRIPTOR_ATTRIBUTE_COMPUTE_RESIDUAL, /* int; the only one that can be set */
  CUSOLVERMP_GESVD_DESCRIPTOR_ATTRIBUTE_A_NORM_FROBENIUS, /* double */
  CUSOLVERMP_GESVD_DESCRIPTOR_ATTRIBUTE_RCOND,            /* double */
  CUSOLVERMP_GESVD_DESCRIPTOR_ATTRIBUTE_RESIDUAL_FROBENIUS_ESTIMATE, /* double; always NaN */
  CUSOLVERMP_GESVD_DESCRIPTOR_ATTRIBUTE_NUM_SINGULAR_FOUND           /* int64_t */
} cusolverMpGesvdDescriptorAttribute_t;

cusolverStatus_t cusolverMpGesvdDescriptorCreate(cusolverMpGesvdDescriptor_t* summary);
cusolverStatus_t cusolverMpGesvdDescriptorDestroy(cusolverMpGesvdDescriptor_t summary);
cusolverStatus_t cusolverMpGesvdDescriptorSetAttribute(
    cusolverMpGesvdDescriptor_t summary, cusolverMpGesvdDescriptorAttribute_t attribute,
    const void* value, size_t bytes);
cusolverStatus_t cusolverMpGesvdDescriptorGetAttribute(
    cusolverMpGesvdDescriptor_t summary, cusolverMpGesvdDescriptorAttribute_t attribute,
    void* value, size_t bytes, size_t* written);

/* NOLINTEND(readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
