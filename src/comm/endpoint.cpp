#include "comm/endpoint.hpp"

#include <algorithm>
#include <new>

#include <fmt/core.h>

#include "comm/checksum.hpp"
#include "comm/gpu.hpp"

namespace corbel::comm {
namespace {

/// For a marker and a verdict to and from each rank, and their places in the queues.
constexpr std::size_t reserve_bytes_per_rank = 8 << 10;
constexpr Envelope seal_envelope{Tag::data, sizeof(std::uint64_t)};

bool is_marker(Tag tag) { return tag == Tag::finished || tag == Tag::failed; }

Envelope part_at(std::size_t start, std::size_t bytes) {
  const std::size_t rest = bytes - start;
  return rest > part_bytes ? Envelope{Tag::part, part_bytes} : Envelope{Tag::data, rest};
}

void fail(Transfer& transfer, std::exception_ptr error) {
  if (!transfer.error) transfer.error = std::move(error);
}

}  // namespace

Transfer::~Transfer() { endpoint->settle(*this); }

Endpoint::Endpoint(std::unique_ptr<Transport> transport)
    : transport_(std::move(transport)), peers_(traits().size) {}

Endpoint::~Endpoint() {
  if (is_broken()) keep_forever(transport_);
}

/// Runs work on the transport, and remembers if it breaks.
template <class Work>
auto Endpoint::guarded(Work work) {
  if (is_broken()) throw CommunicationError(fault_);
  try {
    return work();
  } catch (const CommunicationError& error) {
    if (!is_broken()) fault_ = traits().name + ": " + error.what();
    transport_->abandon();
    throw CommunicationError(fault_);
  }
}

void Endpoint::start(Transfer& transfer, std::span<const Outgoing> sends,
                     std::span<const Incoming> receives) {
  if (has_left_) throw Released("a rank communicated after it had given the routine up");
  transfer.is_sealed = seals && !(transfer.place.on_device && route.direct);
  guarded([&] {
    if (transfer.place.on_device && route.direct) gpu::finish(transfer.place.stream);
    for (const Incoming& message : receives) {
      for (std::size_t at = 0; at < message.bytes; at += part_bytes) {
        peers_[message.from].expected.push_back(
            {&transfer, part_at(at, message.bytes), static_cast<char*>(message.data) + at});
        ++transfer.receives;
        if (!transfer.is_sealed) continue;
        peers_[message.from].expected.push_back({&transfer, seal_envelope, nullptr});
        ++transfer.receives;
      }
    }
    transfer.sends.reserve(sends.size());
    while (!sends.empty()) {
      // Copies of one buffer, as in a broadcast, are staged once.
      std::size_t copies = 1;
      while (copies < sends.size() && sends[copies].data == sends[0].data &&
             sends[copies].bytes == sends[0].bytes && sends[copies].to > sends[copies - 1].to) {
        ++copies;
      }
      post(transfer, sends.first(copies));
      sends = sends.subspan(copies);
    }
  });
}

void Endpoint::post(Transfer& transfer, std::span<const Outgoing> copies) {
  const std::size_t first = transfer.sends.size();
  for (const Outgoing& copy : copies) transfer.sends.emplace_back(copy.to, 0);
  for (std::size_t at = 0; at < copies[0].bytes; at += part_bytes) {
    const Envelope part = part_at(at, copies[0].bytes);
    const void* data = static_cast<const char*>(copies[0].data) + at;
    if (transfer.place.on_device && !route.direct) {
      void* host = transfer.staged.emplace_back(staging_.borrow(part.bytes)).get();
      gpu::copy_and_finish(host, data, part.bytes, transfer.place.stream);
      data = host;
    }
    const auto send = [&](const Envelope& envelope, const void* contents) {
      for (auto& [to, count] : std::span(transfer.sends).subspan(first)) {
        transport_->send(to, envelope.tag, contents, envelope.bytes);
        count = ++peers_[to].posted;
      }
    };
    send(part, data);
    if (!transfer.is_sealed) continue;
    auto seal = std::make_shared<std::uint64_t>(long_checksum(data, part.bytes));
    send(seal_envelope, transfer.staged.emplace_back(std::move(seal)).get());
  }
}

void Endpoint::progress() {
  guarded([&] {
    for (int from = 0; from < traits().size; ++from) {
      const Peer& peer = peers_[from];
      const auto is_heard = [&] {
        return !peer.has_left && (!peer.expected.empty() || (has_left_ && from != traits().rank));
      };
      while (is_heard() && take_next(from)) has_moved_ = true;
      if (peer.has_left) release_receives(from);
    }
  });
}

void Endpoint::push_sends() {
  guarded([&] {
    for (int to = 0; to < traits().size; ++to) {
      if (peers_[to].posted > 0) transport_->sent(to);
    }
  });
}

bool Endpoint::take_next(int from) {
  const std::optional<Envelope> envelope = transport_->peek(from);
  if (!envelope) return false;
  Peer& peer = peers_[from];
  if (is_marker(envelope->tag) || has_left_) {
    transport_->take(from, *envelope, nullptr, {timeout});
    peer.has_left = is_marker(envelope->tag);
    departure_.any_failed |= envelope->tag == Tag::failed;
    if (!peer.has_left) departure_.unheard = from;
    return true;
  }
  const Expected expected = peer.expected.front();
  peer.expected.pop_front();
  --expected.transfer->receives;
  deliver(from, *envelope, expected);
  return true;
}

/// An error goes to the message's own transfer: the wait may be another's, and must go on.
void Endpoint::deliver(int from, const Envelope& envelope, const Expected& expected) {
  Transfer& transfer = *expected.transfer;
  const bool is_seal = expected.data == nullptr;
  const bool is_staged = transfer.place.on_device && !route.direct && !is_seal;
  bool is_taken = false;
  try {
    if (envelope.tag != expected.envelope.tag || envelope.bytes != expected.envelope.bytes) {
      throw InputError(fmt::format(
          "a message from rank {} is not of the length that rank {} expects; all ranks must make "
          "the same calls, with the same sizes",
          from, traits().rank));
    }
    // The transfer holds the buffer, since a transport that breaks might still write to it.
    void* host = is_staged ? transfer.staged.emplace_back(staging_.borrow(envelope.bytes)).get()
                           : expected.data;
    if (is_seal) host = &peers_[from].sent_seal;
    is_taken = true;
    transport_->take(from, envelope, host, {timeout});
    if (transfer.is_sealed) check_seal(from, expected, host);
    if (is_staged) {
      gpu::copy_and_finish(expected.data, host, envelope.bytes, transfer.place.stream);
      transfer.staged.pop_back();
    }
  } catch (const CommunicationError&) {
    throw;
  } catch (...) {
    fail(transfer, std::current_exception());
    if (!is_taken) transport_->take(from, envelope, nullptr, {timeout});
  }
}

void Endpoint::check_seal(int from, const Expected& expected, const void* arrived) {
  Peer& peer = peers_[from];
  if (expected.data != nullptr) {
    peer.found_seal = long_checksum(arrived, expected.envelope.bytes);
  } else if (peer.found_seal != peer.sent_seal) {
    fail(*expected.transfer,
         std::make_exception_ptr(CommunicationError(
             fmt::format("{}: data from rank {} did not arrive intact; try another transport or "
                         "network, and run `corbel doctor` on the same ranks",
                         traits().name, from))));
  }
}

void Endpoint::release_receives(int from) {
  for (auto& queue = peers_[from].expected; !queue.empty(); queue.pop_front()) {
    Transfer& transfer = *queue.front().transfer;
    fail(transfer, std::make_exception_ptr(Released(
                       fmt::format("rank {} left the routine while rank {} waited for it; all "
                                   "ranks must make the same calls",
                                   from, traits().rank))));
    --transfer.receives;
  }
}

bool Endpoint::has_ended(Transfer& transfer) {
  return guarded([&] {
    has_moved_ |= std::erase_if(transfer.sends, [&](const auto& send) {
                    return transport_->sent(send.first) >= send.second;
                  }) > 0;
    return transfer.sends.empty() && transfer.receives == 0;
  });
}

void Endpoint::wait_until(const std::function<bool()>& done) {
  Patience patience{timeout};
  for (progress(); !done(); progress()) {
    if (std::exchange(has_moved_, false)) patience = {timeout};
    guarded([&] {
      if (patience.is_spent()) {
        throw CommunicationError(fmt::format(
            "rank {} had no answer from {} in {:g} s; check that every rank makes this call and "
            "that the network passes its messages, or raise CORBEL_COMM_TIMEOUT",
            traits().rank, silent_ranks(), timeout));
      }
      transport_->idle(patience);
    });
  }
}

std::string Endpoint::silent_ranks() {
  constexpr int most_named = 8;
  std::string names;
  int count = 0;
  for (int rank = 0; rank < traits().size; ++rank) {
    const Peer& peer = peers_[rank];
    const bool is_silent =
        rank != traits().rank && (!peer.expected.empty() || (has_left_ && !peer.has_left) ||
                                  transport_->sent(rank) < peer.posted);
    if (is_silent && ++count <= most_named)
      names += fmt::format("{}{}", count > 1 ? ", " : "", rank);
  }
  return (count == 1 ? "rank " : "ranks ") + names + (count > most_named ? " and more" : "");
}

void Endpoint::wait(Transfer& transfer) {
  wait_until([&] { return transfer.error || has_ended(transfer); });
  if (transfer.error) std::rethrow_exception(transfer.error);
}

void Endpoint::enter() {
  in_routine = true;
  if (!reserve_)
    reserve_.reset(new (std::nothrow) char[reserve_bytes_per_rank * (traits().size + 1)]);
}

void Endpoint::send_marker(int to, Tag tag) {
  try {
    transport_->send(to, tag, nullptr, 0);
  } catch (const std::bad_alloc&) {
    reserve_.reset();
    transport_->send(to, tag, nullptr, 0);
  }
  ++peers_[to].posted;
}

Endpoint::Departure Endpoint::leave(bool failed) {
  if (is_broken()) throw CommunicationError(fault_);
  if (std::exchange(has_left_, true)) return departure_;
  departure_.any_failed |= failed;
  if (failed) reserve_.reset();
  const int self = traits().rank;
  guarded([&] {
    for (int rank = 0; rank < traits().size; ++rank) {
      if (rank == self) continue;
      release_receives(rank);
      send_marker(rank, failed ? Tag::failed : Tag::finished);
    }
  });
  const auto is_done = [&](int rank) {
    return rank == self || (peers_[rank].has_left && transport_->sent(rank) == peers_[rank].posted);
  };
  int next = 0;
  const auto all_are_done = [&] {
    while (next < traits().size && guarded([&] { return is_done(next); })) ++next;
    return next == traits().size;
  };
  wait_until(std::cref(all_are_done));
  return departure_;
}

void Endpoint::rejoin() {
  has_left_ = false;
  departure_ = {};
  for (Peer& peer : peers_) peer.has_left = false;
}

void Endpoint::settle(Transfer& transfer) noexcept {
  if (transfer.receives == 0 && transfer.sends.empty() && !transfer.error && !is_broken()) return;
  try {
    if (std::uncaught_exceptions() == transfer.exceptions_at_start) {
      wait_until([&] { return transfer.error || has_ended(transfer); });
      if (!transfer.error) return;
    }
    leave(true);
  } catch (...) {
    // The transport is broken, and the next operation says so.
    if (!is_broken()) fault_ = "out of memory";
    transport_->abandon();
    for (std::shared_ptr<void>& block : transfer.staged) keep_forever(std::move(block));
  }
}

}  // namespace corbel::comm
