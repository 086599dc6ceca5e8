#include "comm/group.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include <fmt/core.h>

#include "comm/endpoint.hpp"
#include "comm/gpu.hpp"
#include "comm/nccl.hpp"

namespace corbel::comm {
namespace {

/// Up to this many ranks, one step in which a rank sends to all others is as quick as a tree.
constexpr int flat_ranks = 4;

void copy(void* to, const void* from, std::size_t bytes, Place place) {
  if (bytes == 0 || to == from) return;
  if (place.on_device) {
    gpu::copy(to, from, bytes, place.stream);
  } else {
    std::memcpy(to, from, bytes);
  }
}

std::unique_ptr<char[]> scratch(std::size_t bytes) {
  return std::make_unique_for_overwrite<char[]>(bytes);
}

/// Between the host and `place`.
void copy_now(void* to, const void* from, std::size_t bytes, Place place) {
  copy(to, from, bytes, place);
  if (place.on_device) gpu::finish(place.stream);
}

void require_member(int rank, int size) {
  if (rank < 0 || rank >= size) {
    throw InputError(fmt::format("there is no rank {} in a group of {}", rank, size));
  }
}

}  // namespace

Sealing::Sealing(const Communicator& communicator)
    : endpoint_(*communicator.endpoint()), was_sealing_(std::exchange(endpoint_.seals, true)) {}
Sealing::~Sealing() { endpoint_.seals = was_sealing_; }

Request::Request() noexcept = default;
Request::Request(std::unique_ptr<Transfer> transfer) noexcept : transfer_(std::move(transfer)) {}
Request::Request(Request&& other) noexcept = default;
Request& Request::operator=(Request&& other) noexcept = default;
Request::~Request() = default;

void Request::wait() {
  if (const std::unique_ptr<Transfer> transfer = std::move(transfer_)) {
    transfer->endpoint->wait(*transfer);
  }
}

Group::Group(const Communicator& communicator)
    : endpoint_(communicator.endpoint()), rank_(communicator.rank()) {
  std::vector<int> members(communicator.size());
  std::iota(members.begin(), members.end(), 0);
  members_ = std::make_shared<const std::vector<int>>(std::move(members));
}

Group Group::subgroup(std::span<const int> members) const {
  Group group = *this;
  group.rank_ = static_cast<int>(std::ranges::find(members, rank_) - members.begin());
  if (group.rank_ == std::ssize(members)) throw InputError("a subgroup must hold its own rank");
  std::vector<int> ranks;
  for (const int member : members) {
    require_member(member, size());
    ranks.push_back((*members_)[member]);
  }
  group.members_ = std::make_shared<const std::vector<int>>(std::move(ranks));
  return group;
}

Request Group::start_exchange(std::span<const Outgoing> sends, std::span<const Incoming> receives,
                              Place place) const {
  std::vector<Outgoing> out;
  std::vector<Incoming> in;
  std::vector<Outgoing> own;
  for (const Outgoing& message : sends) {
    require_member(message.to, size());
    if (message.bytes == 0) continue;
    (message.to == rank_ ? own : out)
        .push_back({(*members_)[message.to], message.data, message.bytes});
  }
  auto next_own = own.begin();
  bool matches = true;
  for (const Incoming& message : receives) {
    require_member(message.from, size());
    if (message.bytes == 0) continue;
    if (message.from != rank_) {
      in.push_back({(*members_)[message.from], message.data, message.bytes});
    } else if (next_own != own.end() && next_own->bytes == message.bytes) {
      copy(message.data, next_own++->data, message.bytes, place);
    } else {
      matches = false;
    }
  }
  if (!matches || next_own != own.end()) {
    throw InputError("what a rank sends to itself is not what it receives");
  }
  if (out.empty() && in.empty()) return {};
  for (const Outgoing& message : out)
    endpoint_->sent_bytes += static_cast<std::int64_t>(message.bytes);

  if (place.on_device && endpoint_->route.nccl) {
    exchange_by_nccl(endpoint_, out, in, place.stream);
    return {};
  }
  auto transfer = std::make_unique<Transfer>(endpoint_, place);
  endpoint_->start(*transfer, out, in);
  return Request(std::move(transfer));
}

void Group::progress() const {
  endpoint_->push_sends();
  endpoint_->progress();
}

Request Group::start_broadcast_bytes(void* data, std::size_t bytes, int root, Place place) const {
  // The root sends every copy: a rank that passed them on would hold them up while it computes.
  if (rank_ != root) {
    const Incoming message{root, data, bytes};
    return start_exchange({}, {&message, 1}, place);
  }
  std::vector<Outgoing> sends;
  for (int to = 0; to < size(); ++to) {
    if (to != root) sends.push_back({to, data, bytes});
  }
  return start_exchange(sends, {}, place);
}

void Group::broadcast_bytes(void* data, std::size_t bytes, int root, Place place) const {
  require_member(root, size());
  if (size() <= flat_ranks) return start_broadcast_bytes(data, bytes, root, place).wait();
  // A binomial tree: a rank's parent is its distance from the root without the lowest set bit.
  const int distance = (rank_ - root + size()) % size();
  int bit = 1;
  while (bit < size() && (distance & bit) == 0) bit *= 2;
  if (distance != 0) {
    receive(static_cast<char*>(data), bytes, (distance - bit + root) % size(), place);
  }
  std::vector<Outgoing> sends;
  for (int step = 1; step < bit && distance + step < size(); step *= 2) {
    sends.push_back({(rank_ + step) % size(), data, bytes});
  }
  exchange(sends, {}, place);
}

void Group::all_gather_bytes(const void* mine, void* all, std::size_t bytes, Place place) const {
  std::vector<Outgoing> sends;
  std::vector<Incoming> receives;
  for (int peer = 0; peer < size(); ++peer) {
    sends.push_back({peer, mine, bytes});
    receives.push_back({peer, static_cast<char*>(all) + peer * bytes, bytes});
  }
  exchange(sends, receives, place);
}

void Group::reduce_bytes(void* data, std::size_t bytes, int root, const Combine& combine,
                         Place place) const {
  require_member(root, size());
  if (size() == 1 || bytes == 0) return;
  const std::unique_ptr<char[]> sum = scratch(bytes);
  copy_now(sum.get(), data, bytes, place);
  std::unique_ptr<char[]> term;
  // The same tree, towards rank 0 whatever the root, so that terms stay in the order of the ranks.
  for (int bit = 1; bit < size(); bit *= 2) {
    if ((rank_ & bit) != 0) {
      send(sum.get(), bytes, rank_ - bit);
      break;
    }
    if (rank_ + bit >= size()) continue;
    if (!term) term = scratch(bytes);
    receive(term.get(), bytes, rank_ + bit);
    combine(sum.get(), term.get(), bytes);
  }
  if (root != 0 && rank_ == 0) send(sum.get(), bytes, root);
  if (root != 0 && rank_ == root) receive(sum.get(), bytes, 0);
  if (rank_ == root) copy_now(data, sum.get(), bytes, place);
}

void Group::all_reduce_bytes(void* data, std::size_t bytes, const Combine& combine,
                             Place place) const {
  if (size() == 1 || bytes == 0) return;
  // Where latency is the cost, each rank gets all terms in one step and folds them itself.
  constexpr std::size_t short_bytes = std::size_t{16} << 10;
  if (size() > 2 && (size() > flat_ranks || bytes > short_bytes)) {
    reduce_bytes(data, bytes, 0, combine, place);
    broadcast_bytes(data, bytes, 0, place);
    return;
  }
  const std::unique_ptr<char[]> terms = scratch(size() * bytes);
  char* mine = terms.get() + rank_ * bytes;
  copy_now(mine, data, bytes, place);
  all_gather_bytes(mine, terms.get(), bytes, {});
  for (int peer = 1; peer < size(); ++peer) combine(terms.get(), terms.get() + peer * bytes, bytes);
  copy_now(data, terms.get(), bytes, place);
}

void Group::barrier() const {
  char token = 0;
  sum(&token, 1);
}

}  // namespace corbel::comm
