/* What a communication layer exports under the name cudssDistributedInterface. Each function is
 * like its namesake in MPI, takes the address of a communicator, and returns 0 for success. */
#ifndef CORBEL_CUDSS_DISTRIBUTED_INTERFACE_H
#define CORBEL_CUDSS_DISTRIBUTED_INTERFACE_H

#include "cudss_data_types.h"

typedef enum cudssOpType_t { CUDSS_SUM, CUDSS_MAX, CUDSS_MIN } cudssOpType_t;

/* clang-format off */
#define CORBEL_CUDSS_OPERATIONS(PLACE)                                                             \
  int (*cudssCommRank##PLACE)(void* comm, int* rank);                                              \
  int (*cudssCommSize##PLACE)(void* comm, int* size);                                              \
  int (*cudssSend##PLACE)(const void* from, int count, cudaDataType_t type, int target, int tag,   \
                          void* comm, cudaStream_t stream);                                        \
  int (*cudssRecv##PLACE)(void* to, int count, cudaDataType_t type, int source, int tag,           \
                          void* comm, cudaStream_t stream);                                        \
  int (*cudssBcast##PLACE)(void* data, int count, cudaDataType_t type, int root, void* comm,       \
                           cudaStream_t stream);                                                   \
  int (*cudssReduce##PLACE)(const void* from, void* to, int count, cudaDataType_t type,            \
                            cudssOpType_t operation, int root, void* comm, cudaStream_t stream);   \
  int (*cudssAllreduce##PLACE)(const void* from, void* to, int count, cudaDataType_t type,         \
                               cudssOpType_t operation, void* comm, cudaStream_t stream);          \
  int (*cudssScatterv##PLACE)(const void* from, const int* counts, const int* starts,              \
                              cudaDataType_t from_type, void* to, int count,                       \
                              cudaDataType_t to_type, int root, void* comm, cudaStream_t stream);  \
  int (*cudssCommSplit##PLACE)(const void* comm, int color, int key, void* part);                  \
  int (*cudssCommFree##PLACE)(void* comm);

typedef struct cudssDistributedInterface_t {
#if CUDSS_VERSION < 800
  CORBEL_CUDSS_OPERATIONS()
#else
  CORBEL_CUDSS_OPERATIONS(Device)
  CORBEL_CUDSS_OPERATIONS(Host)
  int (*cudssDistributedGetProperty)(libraryPropertyType property, int* value);
#endif
} cudssDistributedInterface_t;
/* clang-format on */

#undef CORBEL_CUDSS_OPERATIONS

#endif
