// The communication layer whose communicators are both MPI's.
#include "mpi_table.hpp"
#include "own_layer.hpp"

// NOLINTBEGIN(readability-identifier-naming)
cudssDistributedInterface_t cudssDistributedInterface = corbel::cudss::mpi_table();
corbel::cudss::OwnLayer cudssOwnLayer{corbel::cudss::mpi_handle, false};
// NOLINTEND(readability-identifier-naming)
