#include "ranks.hpp"

#include "comm/mpi_library.hpp"

namespace corbel::cli {

bool is_first_rank() {
  const std::optional<comm::Launch> launch = comm::find_launch();
  return !launch || launch->rank == 0;
}

Communicator join_ranks(Device device) {
  const std::optional<comm::Launch> launch = comm::find_launch();
  if (!launch || launch->size == 1) return {};
  return Communicator::from_launcher({.device = device});
}

void together(const Communicator& ranks, const std::function<void()>& body) {
  ranks.size() > 1 ? ranks.together(body) : body();
}

}  // namespace corbel::cli
