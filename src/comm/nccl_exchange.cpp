// The greeting that comes before each exchange by NCCL.
#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "comm/endpoint.hpp"
#include "comm/nccl.hpp"

namespace corbel::comm {
namespace {

/// A digest of the lengths of the messages each way.
struct Greeting {
  std::uint64_t sending = 0;
  std::uint64_t receiving = 0;
};

void add_length(std::uint64_t& digest, std::size_t bytes) { digest = digest * 1000003 + bytes; }

struct Meeting {
  Greeting mine;
  Greeting theirs;
  std::unique_ptr<Transfer> transfer;
  bool is_over = false;
  bool is_due = false;  ///< its messages are to be enqueued now

  [[nodiscard]] bool agrees() const {
    return mine.sending == theirs.receiving && mine.receiving == theirs.sending;
  }
};

}  // namespace

void exchange_by_nccl(const std::shared_ptr<Endpoint>& endpoint, std::span<const Outgoing> sends,
                      std::span<const Incoming> receives, CUstream_st* stream) {
  std::map<int, Meeting> meetings;
  for (const Outgoing& message : sends)
    add_length(meetings[message.to].mine.sending, message.bytes);
  for (const Incoming& message : receives) {
    add_length(meetings[message.from].mine.receiving, message.bytes);
  }
  std::vector<Outgoing> due_sends;
  std::vector<Incoming> due_receives;
  due_sends.reserve(sends.size());
  due_receives.reserve(receives.size());
  for (auto& [peer, meeting] : meetings) {
    meeting.transfer = std::make_unique<Transfer>(endpoint, Place{});
    const Outgoing out{peer, &meeting.mine, sizeof(Greeting)};
    const Incoming in{peer, &meeting.theirs, sizeof(Greeting)};
    endpoint->start(*meeting.transfer, {&out, 1}, {&in, 1});
  }

  const auto enqueue_due = [&] {
    due_sends.clear();
    due_receives.clear();
    std::ranges::copy_if(sends, std::back_inserter(due_sends),
                         [&](const Outgoing& message) { return meetings[message.to].is_due; });
    std::ranges::copy_if(receives, std::back_inserter(due_receives),
                         [&](const Incoming& message) { return meetings[message.from].is_due; });
    for (auto& [peer, meeting] : meetings) meeting.is_due = false;
    if (due_sends.empty() && due_receives.empty()) return;
    endpoint->route.nccl->enqueue(due_sends, due_receives, stream);
  };
  // Ranks must enqueue in one order. That of the program serves, unless the greetings move in
  // rounds: a peer that waits for its stream would then stay away from the round that another
  // peer's greeting needs, so each round's pairs are enqueued at once.
  endpoint->wait_until([&] {
    bool all_over = true;
    for (auto& [peer, meeting] : meetings) {
      if (!meeting.is_over && endpoint->has_ended(*meeting.transfer)) {
        meeting.is_over = true;
        meeting.is_due = !meeting.transfer->error && meeting.agrees();
      }
      all_over &= meeting.is_over;
    }
    if (all_over || endpoint->traits().moves_in_rounds) enqueue_due();
    return all_over;
  });

  for (const auto& [peer, meeting] : meetings) {
    if (meeting.transfer->error) std::rethrow_exception(meeting.transfer->error);
    if (!meeting.agrees()) {
      throw InputError(
          fmt::format("ranks {} and {} differ on the length of a message; all ranks must make the "
                      "same calls, with the same sizes",
                      endpoint->traits().rank, peer));
    }
  }
}

}  // namespace corbel::comm
