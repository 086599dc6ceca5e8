// The transport over MPI.
#pragma once

#include <memory>

#include "comm/transport.hpp"

namespace corbel::comm {

/// All ranks of the MPI communicator call it together, within `timeout` seconds of each other.
std::unique_ptr<Transport> make_mpi_transport(int handle, double timeout);

}  // namespace corbel::comm
