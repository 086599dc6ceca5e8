// A communication layer's functions, over MPI.
#pragma once

#include <cudss_distributed_interface.h>

namespace corbel::cudss {

/// Device arrays pass through the host, so MPI need not know CUDA.
cudssDistributedInterface_t mpi_table() noexcept;

/// What MPI_Comm_c2f makes of the communicator at this address.
int mpi_handle(const void* comm);

/// The function, with a status other than 0 in the place of any exception.
template <auto Function>
constexpr auto guarded = [](auto... arguments) -> int {
  try {
    return Function(arguments...);
  } catch (...) {
    return 1;
  }
};

}  // namespace corbel::cudss
