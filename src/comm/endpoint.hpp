// One rank's end of a communicator: it matches messages with buffers, and gets out of a routine.
//
// A rank that leaves a routine, at its end or by an exception, sends every other rank a marker,
// and then drops what they send until it has their markers. A marker queues behind the data. So a
// receive fails exactly if its sender left without sending, every send ends, and once all have
// left, the queues are empty and the communicator is as good as new.
#pragma once

#include <corbel/error.hpp>

#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "comm/message.hpp"
#include "comm/staging.hpp"
#include "comm/transport.hpp"

namespace corbel::comm {

class Endpoint;
class Nccl;

/// Thrown where a rank waits for one that has left. It is not the cause of the failure.
class Released : public CommunicationError {
 public:
  using CommunicationError::CommunicationError;
};

/// The messages of one exchange. If destroyed under way, it waits for them, or during an exception
/// leaves the routine: either way the buffers are free afterwards.
struct Transfer {
  Transfer(std::shared_ptr<Endpoint> owner, Place where)
      : endpoint(std::move(owner)), place(where) {}
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  std::shared_ptr<Endpoint> endpoint;
  Place place;
  /// A rank, and the count of messages sent to it that ends this transfer's.
  std::vector<std::pair<int, std::uint64_t>> sends;
  std::size_t receives = 0;  ///< parts still to come
  bool is_sealed = false;    ///< each part is followed by its checksum
  std::vector<std::shared_ptr<void>> staged;
  std::exception_ptr error;
  int exceptions_at_start = std::uncaught_exceptions();
};

struct DeviceRoute {
  bool direct = false;  ///< the transport takes device pointers
  std::shared_ptr<Nccl> nccl{};
  std::string description = "none (one rank)";
};

/// Ranks are those of the whole communicator.
class Endpoint {
 public:
  struct Departure {
    bool any_failed = false;
    int unheard = -1;  ///< a rank whose data this one dropped, or -1
  };

  explicit Endpoint(std::unique_ptr<Transport> transport);
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  ~Endpoint();

  [[nodiscard]] const Transport::Traits& traits() const { return transport_->traits(); }
  [[nodiscard]] bool is_broken() const { return !fault_.empty(); }

  /// None of the messages is empty, or to or from this rank.
  void start(Transfer& transfer, std::span<const Outgoing> sends,
             std::span<const Incoming> receives);
  /// Takes the messages that have come and are expected.
  void progress();
  /// Some MPIs move a long message only while its sender asks after it.
  void push_sends();
  /// Whether all of its buffers are free, with or without an error.
  [[nodiscard]] bool has_ended(Transfer& transfer);
  /// Throws the transfer's error as soon as it has one.
  void wait(Transfer& transfer);
  /// Makes progress until `done`.
  void wait_until(const std::function<bool()>& done);

  /// Begins a routine. Never fails.
  void enter();
  /// Returns when all ranks have left. Only the first call since `rejoin` counts.
  Departure leave(bool failed);
  void rejoin();
  /// For `Transfer`'s destructor.
  void settle(Transfer& transfer) noexcept;
  /// This rank will not communicate again.
  void close() noexcept { transport_->abandon(); }

  DeviceRoute route;
  double timeout = 0;  ///< seconds that one wait may take; 0 is no limit
  bool in_routine = false;
  bool seals = false;  ///< see Sealing
  /// The ranks on this host, which share its cores and GPUs, and this one's place among them.
  int local_size = 1;
  int local_rank = 0;
  std::int64_t sent_bytes = 0;  ///< to other ranks so far, by any route

 private:
  struct Expected {
    Transfer* transfer;
    Envelope envelope;
    char* data;  ///< null for the checksum of the part before
  };
  struct Peer {
    std::uint64_t posted = 0;
    std::deque<Expected> expected;
    bool has_left = false;
    /// The checksum of its last sealed part: as found here, and as it was sent.
    std::uint64_t found_seal = 0;
    std::uint64_t sent_seal = 0;
  };

  template <class Work>
  auto guarded(Work work);
  void post(Transfer& transfer, std::span<const Outgoing> copies);
  void send_marker(int to, Tag tag);
  bool take_next(int from);
  void deliver(int from, const Envelope& envelope, const Expected& expected);
  void check_seal(int from, const Expected& expected, const void* arrived);
  void release_receives(int from);
  [[nodiscard]] std::string silent_ranks();

  std::shared_ptr<Transport> transport_;
  std::vector<Peer> peers_;
  Staging staging_;
  /// Freed when memory runs out, so that this rank can still tell the others.
  std::unique_ptr<char[]> reserve_;
  bool has_left_ = false;
  bool has_moved_ = false;  ///< a message came since this was last cleared
  Departure departure_;
  std::string fault_;  ///< what broke the transport
};

}  // namespace corbel::comm
