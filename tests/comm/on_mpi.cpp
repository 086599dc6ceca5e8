// The tests over MPI, on parts of the world in reverse order. Needs `most_ranks` processes.
#include <corbel/mpi.hpp>

#include "mpi_parts.hpp"
#include "ranks.hpp"

namespace corbel::test {
namespace {

TEST(Mpi, TheLauncherGivesAllRanks) {
  const Communicator world = Communicator::from_launcher();
  EXPECT_EQ(world.rank(), world_rank());
  EXPECT_EQ(world.size(), most_ranks);
  EXPECT_TRUE(world.transport().starts_with("MPI ("));
}

TEST(Mpi, RefusesTheNullCommunicator) {
  expect_error(Status::invalid_input, "is null", [] { from_mpi(MPI_COMM_NULL); });
}

TEST(Mpi, LeavesTheCallersMessagesAlone) {
  int token = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&token, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  from_mpi(MPI_COMM_WORLD);
  const int rank = world_rank();
  MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(token, rank);
}

}  // namespace

std::vector<Carrier> carriers() { return {{"mpi", on_mpi}}; }

}  // namespace corbel::test

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  GTEST_FLAG_SET(brief, true);
  const int result = RUN_ALL_TESTS();
  MPI_Finalize();
  return result;
}
