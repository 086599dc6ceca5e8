// Runs the distributed solver's cases on threads of this process.
#include "distributed/ranks.hpp"

void corbel::test::on_ranks(int ranks, const std::function<void(const Communicator&)>& body) {
  run_on_threads(ranks, body, {.device = platform().device});
}
