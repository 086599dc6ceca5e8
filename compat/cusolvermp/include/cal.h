/* Corbel's implementation of the communicator that cuSOLVERMp took before version 0.7. */
#ifndef CORBEL_COMPAT_CAL_H
#define CORBEL_COMPAT_CAL_H

#include <stddef.h>

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming) */

typedef enum {
  CAL_OK = 0,
  CAL_ERROR_INPROGRESS = 1,
  CAL_ERROR = 2,
  CAL_ERROR_INVALID_PARAMETER = 3,
  CAL_ERROR_INTERNAL = 4,
  CAL_ERROR_CUDA = 5,
  CAL_ERROR_UCC = 6,
  CAL_ERROR_NOT_SUPPORTED = 7
} calError_t;

typedef struct cal_comm* cal_comm_t;

typedef struct cal_comm_create_params {
  /* Starts gathering `bytes` of host memory from each rank. It is called in every routine. */
  calError_t (*allgather)(void* mine, void* all, size_t bytes, void* data, void** request);
  /* CAL_ERROR_INPROGRESS until they have arrived. */
  calError_t (*req_test)(void* request);
  calError_t (*req_free)(void* request);
  void* data; /* handed to `allgather` */
  int nranks;
  int rank;
  int local_device;
} cal_comm_create_params_t;

/* All ranks call it together. It checks that they answer and that data arrive intact. */
calError_t cal_comm_create(cal_comm_create_params_t params, cal_comm_t* comm);
calError_t cal_comm_destroy(cal_comm_t comm);

calError_t cal_stream_sync(cal_comm_t comm, cudaStream_t stream);
/* Waits for the stream, and then for all ranks. */
calError_t cal_comm_barrier(cal_comm_t comm, cudaStream_t stream);

calError_t cal_comm_get_rank(cal_comm_t comm, int* rank);
calError_t cal_comm_get_size(cal_comm_t comm, int* size);
/* The same two, as the manual spells them. */
calError_t cal_get_rank(cal_comm_t comm, int* rank);
calError_t cal_get_comm_size(cal_comm_t comm, int* size);

/* NOLINTEND(readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
