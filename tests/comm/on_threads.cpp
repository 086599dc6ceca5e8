// The transports that need one process only.
#include "comm/group.hpp"
#include "ranks.hpp"

namespace corbel::test {

Allgather allgather_over(const Communicator& communicator) {
  return [world = comm::Group(communicator)](const void* mine, void* all, std::size_t bytes) {
    world.all_gather_bytes(mine, all, bytes, {});
    return [] { return true; };
  };
}

std::vector<Carrier> carriers() {
  const auto in_rounds = [](int ranks, const RankBody& body, const CommunicatorOptions& options) {
    run_on_threads(
        ranks,
        [&](const Communicator& threads) {
          body(Communicator::from_allgather(threads.rank(), ranks, allgather_over(threads),
                                            options));
        },
        options);
  };
  return {{"threads", run_on_threads}, {"allgather", in_rounds}};
}

}  // namespace corbel::test
