// Finding the launcher, and loading libcorbel_mpi.
#pragma once

#include <optional>
#include <string>

#include "comm/mpi/corbel_mpi.h"

namespace corbel::comm {

/// What the environment says; -1 where it does not.
struct Launch {
  int rank;
  int size;
};

/// Empty unless an MPI launcher started this process. Loads nothing.
std::optional<Launch> find_launch();

struct MpiLibrary {
  const corbel_mpi_table& call;
  std::string name;  ///< such as "Open MPI v4.1.4"
};

/// Loads CORBEL_MPI_LIBRARY, or libcorbel_mpi.so from beside libcorbel or the loader's path, once.
/// Throws CommunicationError if there is none, or it is for another MPI than the process runs.
const MpiLibrary& mpi_library();

/// Initializes MPI unless the caller has, and returns the world's handle.
int start_mpi_world();

/// After this MPI is not finalized at exit, which would wait for ranks that do not answer.
void give_up_on_mpi() noexcept;

}  // namespace corbel::comm
