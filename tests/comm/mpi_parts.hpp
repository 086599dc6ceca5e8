// Ranks for tests that run under mpirun, on parts of the world.
#pragma once

#include <corbel/mpi.hpp>

#include <functional>

#include <gtest/gtest.h>

#include "comm/group.hpp"

namespace corbel::test {

inline int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

/// Runs the body on the first so many processes, in reverse order.
inline void on_mpi(int ranks, const std::function<void(const Communicator&)>& body,
                   const CommunicatorOptions& options) {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank() < ranks ? 0 : MPI_UNDEFINED, -world_rank(), &part);
  if (part != MPI_COMM_NULL) {
    const Communicator communicator = from_mpi(part, options);
    MPI_Comm_free(&part);
    EXPECT_EQ(communicator.rank(), ranks - 1 - world_rank());
    body(communicator);
  }
  // The others wait here, where they sleep, and not in MPI, where they spin.
  static const Communicator world = from_mpi(MPI_COMM_WORLD, {.device = Device::cpu});
  comm::together(world, [] {});
}

}  // namespace corbel::test
