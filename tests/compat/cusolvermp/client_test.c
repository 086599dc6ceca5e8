// A client of CAL and cuSOLVERMp on 4 ranks: in device memory if there is a GPU, else on the CPU.
#include <cusolverMp.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <mpi.h>

#include "client.h"

#define OK(call) CHECK((call) == 0)

enum { m = 17, n = 14, first = margin + 1, most_arrays = 8, most_entries = most_rows + margin };

static int gpus = 0;
static int rank = 0;
static cusolverMpHandle_t handle;
static cusolverMpGrid_t grid;
static Places places;
static int* info;
static const cudaDataType_t types[] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};

static calError_t allgather(void* mine, void* all, size_t bytes, void* data, void** request) {
  *request = malloc(sizeof(MPI_Request));
  OK(MPI_Iallgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, *(MPI_Comm*)data,
                    *request));
  return CAL_OK;
}

static calError_t test_request(void* request) {
  int has_ended = 0;
  OK(MPI_Test(request, &has_ended, MPI_STATUS_IGNORE));
  return has_ended ? CAL_OK : CAL_ERROR_INPROGRESS;
}

static calError_t free_request(void* request) {
  free(request);
  return CAL_OK;
}

static void copy(void* to, const void* from, size_t bytes) {
  if (gpus > 0) {
    OK(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
  } else {
    memcpy(to, from, bytes);
  }
}

static void* allocate(size_t bytes) {
  void* memory = NULL;
  if (gpus > 0) OK(cudaMalloc(&memory, bytes));
  return gpus > 0 ? memory : malloc(bytes);
}

typedef struct {
  Dealt host;
  void* data;
  cusolverMpMatrixDescriptor_t layout;
} Matrix;

#define MATRIX(a) (a)->data, first, first, (a)->layout
#define REST(type) types[type], NULL, 0, NULL, 0, info

/// Lasts for the next few calls.
static Matrix* upload(int type, Whole whole) {
  static Matrix matrices[most_arrays];
  static int made = 0;
  Matrix* a = &matrices[made++ % most_arrays];
  a->host = deal(places, type, whole);
  if (a->data == NULL) a->data = allocate(sizeof a->host.data);
  copy(a->data, a->host.data, sizeof a->host.data);
  OK(cusolverMpDestroyMatrixDesc(a->layout));
  OK(cusolverMpCreateMatrixDesc(&a->layout, grid, types[type], a->host.rows, a->host.columns, block,
                                block, places.rows - 1, places.columns - 1, a->host.stride));
  return a;
}

static Whole download(Matrix* a) {
  copy(a->host.data, a->data, sizeof a->host.data);
  return collect(&a->host);
}

static int outcome(void) {
  int value = 0;
  copy(&value, info, sizeof value);
  return value;
}

/// For pivots, tau and values.
static void* vector;
static int64_t host_vector[2 * most_entries];

static void check_lu(int type) {
  const Whole whole = general(type, n, n, 1);
  const Whole x = general(type, n, 2, 2);
  Matrix* a = upload(type, whole);
  Matrix* b = upload(type, times(whole, x));
  size_t device_bytes = 0;
  size_t host_bytes = 0;
  OK(cusolverMpGetrf_bufferSize(handle, n, n, MATRIX(a), vector, types[type], &device_bytes,
                                &host_bytes));
  CHECK(device_bytes > 0 && host_bytes > 0);
  memset(host_vector, 0, sizeof host_vector);
  copy(vector, host_vector, sizeof host_vector);
  OK(cusolverMpGetrf(handle, n, n, MATRIX(a), vector, REST(type)));
  OK(cusolverMpGetrs(handle, CUBLAS_OP_N, n, 2, MATRIX(a), vector, MATRIX(b), REST(type)));
  CHECK(outcome() == 0 && is_close(type, download(b), x));

  // The first column's large entry is in its sixth row, and the pivots fit both sizes of array.
  copy(host_vector, vector, sizeof host_vector);
  const int64_t rows =
      cusolverMpNUMROC(a->host.rows, block, places.row, places.rows - 1, places.rows);
  for (int k = 0; k < most_entries; ++k) {
    CHECK(host_vector[k] == 0 || (k < a->host.local_columns && k < rows + block));
  }
  if (places.rows == 2 && places.column == 0) CHECK(host_vector[margin % block] == first + 5);
}

static void check_cholesky(int type) {
  const Whole whole = definite(type, n, 3);
  const Whole x = general(type, n, 2, 4);
  Matrix* a = upload(type, whole);
  Matrix* b = upload(type, times(whole, x));
  OK(cusolverMpPotrf(handle, CUBLAS_FILL_MODE_LOWER, n, MATRIX(a), REST(type)));
  OK(cusolverMpPotrs(handle, CUBLAS_FILL_MODE_LOWER, n, 2, MATRIX(a), MATRIX(b), REST(type)));
  CHECK(is_close(type, download(b), x));

  a = upload(type, whole);
  b = upload(type, times(whole, x));
  OK(cusolverMpGetrf(handle, n, n, MATRIX(a), NULL, REST(type)));
  OK(cusolverMpGetrs(handle, CUBLAS_OP_C, n, 2, MATRIX(a), NULL, MATRIX(b), REST(type)));
  CHECK(is_close(type, download(b), x));
}

static void check_qr(int type) {
  const Whole whole = general(type, m, n, 5);
  const Whole x = general(type, n, 2, 6);
  Matrix* a = upload(type, whole);
  Matrix* r = upload(type, whole);
  OK(cusolverMpGeqrf(handle, m, n, MATRIX(a), vector, REST(type)));
  OK(cusolverMpOrmqr(handle, CUBLAS_SIDE_LEFT, CUBLAS_OP_C, m, n, n, MATRIX(a), vector, MATRIX(r),
                     REST(type)));
  OK(cusolverMpOrgqr(handle, m, n, n, MATRIX(a), vector, REST(type)));
  CHECK(is_close(type, times(download(a), corner(download(r), n, n)), whole));

  a = upload(type, whole);
  Matrix* b = upload(type, times(whole, x));
  OK(cusolverMpGels(handle, CUBLAS_OP_N, m, n, 2, MATRIX(a), MATRIX(b), REST(type)));
  CHECK(is_close(type, corner(download(b), n, 2), x));
}

static Whole values(int type) {
  copy(host_vector, vector, sizeof host_vector);
  return diagonal(type, n, host_vector);
}

static void check_spectra(int type) {
  const Whole whole = definite(type, n, 7);
  const cusolverEigMode_t vectors = CUSOLVER_EIG_MODE_VECTOR;
  Matrix* a = upload(type, whole);
  Matrix* b = upload(type, definite(type, n, 8));
  Matrix* z = upload(type, whole);
  OK(cusolverMpSyevd(handle, "V", CUBLAS_FILL_MODE_UPPER, n, MATRIX(a), vector, MATRIX(z),
                     REST(type)));
  Whole v = download(z);
  CHECK(is_close(type, times(times(v, values(type)), adjoint(v)), whole));

  OK(cusolverMpSygvd(handle, CUSOLVER_EIG_TYPE_1, vectors, CUBLAS_FILL_MODE_LOWER, n, MATRIX(a),
                     MATRIX(b), vector, MATRIX(z), REST(type)));
  v = download(z);
  CHECK(is_close(type, times(adjoint(v), times(whole, v)), values(type)));
  CHECK(is_close(type, times(adjoint(v), times(definite(type, n, 8), v)), identity(n)));

  cusolverMpGesvdDescriptor_t summary = NULL;
  double ratio = 0;
  OK(cusolverMpGesvdDescriptorCreate(&summary));
  OK(cusolverMpGesvd(handle, summary, vectors, vectors, n, n, MATRIX(a), vector, MATRIX(z),
                     MATRIX(b), REST(type)));
  const Whole sigma = values(type);
  CHECK(is_close(type, times(times(download(z), sigma), download(b)), whole));
  OK(cusolverMpGesvdDescriptorGetAttribute(summary, CUSOLVERMP_GESVD_DESCRIPTOR_ATTRIBUTE_RCOND,
                                           &ratio, sizeof ratio, NULL));
  CHECK(fabs(ratio * creal(sigma.at[0][0]) - creal(sigma.at[n - 1][n - 1])) < 1e-12);
  OK(cusolverMpGesvdDescriptorDestroy(summary));
}

static void check_moves_and_failures(void) {
  Whole whole = identity(n);
  whole.at[8][8] = -1;
  Matrix* a = upload(1, general(1, n, n, 9));
  double at_root[n * n];
  OK(cusolverMpMatrixGatherD2H(handle, n, n, MATRIX(upload(1, whole)), 1, at_root, n));
  CHECK(rank != 1 || at_root[8 * n + 8] == -1);
  OK(cusolverMpMatrixScatterH2D(handle, n, n, MATRIX(a), 1, at_root, n));
  CHECK(is_close(1, download(a), whole));

  const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
  OK(cusolverMpPotrf(handle, lower, n, MATRIX(a), REST(1)));
  CHECK(outcome() == 9);
  CHECK(cusolverMpPotrf(handle, rank == 2 ? CUBLAS_FILL_MODE_FULL : lower, n, MATRIX(a), REST(1)) ==
        CUSOLVER_STATUS_INVALID_VALUE);
  CHECK(outcome() == -1);
  CHECK(cusolverMpPotrf(handle, lower, n - rank, MATRIX(a), REST(1)) ==
        CUSOLVER_STATUS_INVALID_VALUE);
  CHECK(cusolverMpPotrf(handle, lower, n, MATRIX(a), REST(0)) == CUSOLVER_STATUS_NOT_SUPPORTED);
  CHECK(cusolverMpGetrf(handle, n, n + 1, MATRIX(a), vector, REST(1)) ==
        CUSOLVER_STATUS_INVALID_VALUE);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Comm_rank(world, &rank);
  if (cudaGetDeviceCount(&gpus) != cudaSuccess) gpus = 0;
  const int device = gpus > 0 ? rank % gpus : 0;
  if (gpus > 0) OK(cudaSetDevice(device));
  info = allocate(sizeof *info);
  vector = allocate(sizeof host_vector);

  const cal_comm_create_params_t callbacks = {.allgather = allgather,
                                              .req_test = test_request,
                                              .req_free = free_request,
                                              .data = &world,
                                              .nranks = 4,
                                              .rank = rank,
                                              .local_device = device};
  cal_comm_t comm = NULL;
  OK(cal_comm_create(callbacks, &comm));
  OK(cusolverMpCreate(&handle, device, NULL));

  const int rows[] = {2, 2, 1, 4};
  for (int type = 0; type < 4; ++type) {
    const int p = rows[type];
    const int q = 4 / p;
    const int by_rows = type == 1;
    places = (Places){p, q, by_rows ? rank / q : rank % p, by_rows ? rank % q : rank / p};
    OK(cusolverMpCreateDeviceGrid(
        handle, &grid, comm, p, q,
        by_rows ? CUSOLVERMP_GRID_MAPPING_ROW_MAJOR : CUSOLVERMP_GRID_MAPPING_COL_MAJOR));
    check_moves_and_failures();
    check_lu(type);
    check_cholesky(type);
    check_qr(type);
    check_spectra(type);
    OK(cusolverMpDestroyGrid(grid));
  }

  OK(cal_stream_sync(comm, NULL));
  OK(cal_comm_barrier(comm, NULL));
  OK(cusolverMpDestroy(handle));
  OK(cal_comm_destroy(comm));
  CHECK(cal_comm_destroy(comm) == CAL_ERROR_INVALID_PARAMETER);
  MPI_Finalize();
  return 0;
}
