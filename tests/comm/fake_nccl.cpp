#include "fake_nccl.hpp"

#include <algorithm>
#include <cstring>
#include <map>

namespace {

struct Step {
  ncclComm* comm;
  int peer;
  const void* source;  ///< null in a receive
  void* target;
  std::size_t bytes;
  bool is_done = false;
};

struct Id {
  int number;
  char rest[124];
};

thread_local std::vector<Step> steps;
std::mutex worlds_mutex;
std::map<int, FakeNcclWorld> worlds;
int ids = 0;

constexpr int invalid_usage = 5;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int ncclGetVersion(int* code) { return *code = 29901, 0; }
const char* ncclGetErrorString(int /*result*/) { return "invalid usage"; }
int ncclCommCount(ncclComm* comm, int* size) { return *size = comm->world->size, 0; }
int ncclCommUserRank(ncclComm* comm, int* rank) { return *rank = comm->rank, 0; }
int ncclCommDestroy(ncclComm* comm) { return delete comm, 0; }
int ncclCommAbort(ncclComm* comm) { return ncclCommDestroy(comm); }
int ncclGroupStart() { return steps.clear(), 0; }

int ncclGetUniqueId(Id* id) {
  const std::lock_guard lock(worlds_mutex);
  id->number = ++ids;
  return 0;
}

int ncclCommInitRank(ncclComm** comm, int size, Id id, int rank) {
  const std::lock_guard lock(worlds_mutex);
  *comm = new ncclComm{&worlds.try_emplace(id.number, size).first->second, rank};
  return 0;
}

int ncclSend(const void* data, std::size_t bytes, int /*type*/, int to, ncclComm* comm, void*) {
  steps.push_back({comm, to, data, nullptr, bytes});
  return 0;
}

int ncclRecv(void* data, std::size_t bytes, int /*type*/, int from, ncclComm* comm, void*) {
  steps.push_back({comm, from, nullptr, data, bytes});
  return 0;
}

int ncclGroupEnd() {
  const auto [world, rank] = *steps.at(0).comm;
  int result = 0;
  std::unique_lock lock(world->mutex);
  for (Step& step : steps) {
    if (step.source == nullptr) continue;
    world->offers[rank * world->size + step.peer].push_back(
        {step.source, step.bytes, &step.is_done});
  }
  world->changed.notify_all();
  while (true) {
    for (Step& step : steps) {
      auto& offers = world->offers[step.peer * world->size + rank];
      if (step.source != nullptr || step.is_done || offers.empty()) continue;
      if (offers[0].bytes != step.bytes) result = invalid_usage;
      std::memcpy(step.target, offers[0].data, std::min(step.bytes, offers[0].bytes));
      step.is_done = *offers[0].is_taken = true;
      offers.pop_front();
      world->changed.notify_all();
    }
    if (std::ranges::all_of(steps, &Step::is_done)) return result;
    world->changed.wait(lock);
  }
}

int ncclAllGather(const void* mine, void* all, std::size_t bytes, int type, ncclComm* comm, void*) {
  ncclGroupStart();
  for (int peer = 0; peer < comm->world->size; ++peer) {
    ncclSend(mine, bytes, type, peer, comm, nullptr);
    ncclRecv(static_cast<char*>(all) + peer * bytes, bytes, type, peer, comm, nullptr);
  }
  return ncclGroupEnd();
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
