// What Corbel's own communication layers export as cudssOwnLayer, beside their table. The table's
// functions all block, so Corbel does better with the communicators behind them.
#pragma once

namespace corbel::cudss {

struct OwnLayer {
  /// What MPI_Comm_c2f makes of the communicator at this address.
  int (*mpi_handle)(const void* comm);
  /// The device's communicator is an ncclComm_t, and not MPI's like the host's.
  bool has_nccl;
};

}  // namespace corbel::cudss
