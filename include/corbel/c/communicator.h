/* The ranks that solve a problem together.
 *
 * All ranks create a communicator together, and it checks then that they answer and that data
 * arrive intact. Unless `device` is CORBEL_DEVICE_CPU, it also chooses and checks the route for
 * device data, with each rank's current GPU. One thread uses it at a time. */
#ifndef CORBEL_C_COMMUNICATOR_H
#define CORBEL_C_COMMUNICATOR_H

#include <corbel/c/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What an ncclComm_t points to. */
struct ncclComm; /* NOLINT(readability-identifier-naming) */

typedef struct corbel_communicator corbel_communicator;

/* This rank alone. */
corbel_status corbel_communicator_create(corbel_communicator** result);

/* All ranks that mpirun or srun started, or this rank alone if neither did. Initializes MPI if need
 * be, and then finalizes it at exit. The ranks on a host take its GPUs in turn. */
corbel_status corbel_communicator_from_launcher(corbel_device device, corbel_communicator** result);

/* `handle` is MPI_Comm_c2f(ranks), or a Fortran communicator. Corbel works on a duplicate. */
corbel_status corbel_communicator_from_mpi(int handle, corbel_device device,
                                           corbel_communicator** result);

/* `nccl` must outlive the result. */
corbel_status corbel_communicator_from_nccl(struct ncclComm* nccl, corbel_communicator** result);

/* Gathers `bytes` from each rank into `all`, by rank, in host memory. Returns 0 once they are
 * there. No timeout can end it. */
typedef int (*corbel_allgather)(void* context, const void* mine, void* all, int64_t bytes);

corbel_status corbel_communicator_from_allgather(int rank, int size, corbel_allgather allgather,
                                                 void* context, corbel_device device,
                                                 corbel_communicator** result);

/* What was made of it stays usable. Null is allowed. */
void corbel_communicator_destroy(corbel_communicator* communicator);

/* -1 and "" for null. The texts say what carries host data and device data. */
int corbel_communicator_rank(const corbel_communicator* communicator);
int corbel_communicator_size(const corbel_communicator* communicator);
const char* corbel_communicator_transport(const corbel_communicator* communicator);
const char* corbel_communicator_device_route(const corbel_communicator* communicator);

#ifdef __cplusplus
}
#endif

#endif
