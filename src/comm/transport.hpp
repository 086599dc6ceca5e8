// What carries bytes between ranks: a queue of messages from each rank to each other one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "core/stopwatch.hpp"

namespace corbel::comm {

/// The most that one message holds. Longer ones go in parts, so counts fit an int and staging
/// buffers are of one size; at 4 MiB the cost of a part is lost in that of its bytes.
inline constexpr std::size_t part_bytes = std::size_t{4} << 20;

enum class Tag : int {
  data,      ///< a whole message, or its last part
  part,      ///< an earlier part
  finished,  ///< empty: the sender has reached the end of a routine
  failed,    ///< empty: the sender has given the routine up
};

struct Envelope {
  Tag tag;
  std::size_t bytes;
};

/// One wait for other ranks.
struct Patience {
  double limit = 0;  ///< in seconds; 0 is none
  Stopwatch waited{};

  [[nodiscard]] bool is_spent() const { return limit > 0 && waited.seconds() > limit; }
};

/// A CommunicationError from any function means that the transport is broken for good.
class Transport {
 public:
  struct Traits {
    std::string name;
    int rank = 0;
    int size = 1;
    /// Messages move only while all ranks are in `idle`, and then all move.
    bool moves_in_rounds = false;
    /// It says that it takes device pointers. That is not believed without a probe.
    bool claims_device_memory = false;
    bool is_mpi = false;
  };

  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  [[nodiscard]] const Traits& traits() const { return traits_; }

  /// Returns at once. The buffer is in use until `sent` counts the message.
  virtual void send(int to, Tag tag, const void* data, std::size_t bytes) = 0;
  /// How many of the first messages to that rank have left their buffers.
  virtual std::uint64_t sent(int to) = 0;
  /// The next message from that rank, if it has come.
  virtual std::optional<Envelope> peek(int from) = 0;
  /// Receives the message that `peek` found, or drops it if `data` is null.
  virtual void take(int from, const Envelope& envelope, void* data, const Patience& patience) = 0;
  /// Called when nothing else can be done. Returns when something may have changed, or soon.
  virtual void idle(const Patience& patience) = 0;
  /// This rank will do no more. Releases the other ranks and its buffers as far as it can.
  virtual void abandon() noexcept {}

 protected:
  explicit Transport(Traits traits) : traits_(std::move(traits)) {}

 private:
  Traits traits_;
};

/// For an `idle` that can only poll: spins at first, then yields, then sleeps, since ranks may
/// share cores.
void pause_polling(const Patience& patience);

/// Keeps what a broken transport may still read or write, until the process ends.
void keep_forever(std::shared_ptr<void> memory) noexcept;

}  // namespace corbel::comm
