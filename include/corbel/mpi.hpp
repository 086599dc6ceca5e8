// A communicator of any MPI one. Only the caller needs MPI's header and library.
#pragma once

#include <corbel/communicator.hpp>

#include <mpi.h>

namespace corbel {

/// Works on a duplicate of `ranks`, so its messages never meet the caller's.
inline Communicator from_mpi(MPI_Comm ranks, const CommunicatorOptions& options = {}) {
  return Communicator::from_mpi_handle(static_cast<int>(MPI_Comm_c2f(ranks)), options);
}

}  // namespace corbel
