#include "comm/threads.hpp"

#include <corbel/error.hpp>

#include <condition_variable>
#include <cstring>
#include <deque>
#include <mutex>

#include <fmt/core.h>

namespace corbel::comm {
namespace {

/// Shorter messages are copied, which spares the sender a sleep. Longer ones are read in place.
constexpr std::size_t copied_bytes = 2048;

struct Letter {
  Envelope envelope;
  const void* original;  ///< null if copied
  std::vector<char> copy;
};

/// The queue from one rank to another.
struct Link {
  std::mutex mutex;
  std::deque<Letter> letters;
  std::uint64_t taken = 0;
  bool is_closed = false;  ///< by either end
};

class Bell {
 public:
  void ring() {
    {
      const std::lock_guard lock(mutex_);
      has_rung_ = true;
    }
    rung_.notify_one();
  }

  /// Returns now and then, for the caller to look at the clock.
  void wait() {
    std::unique_lock lock(mutex_);
    rung_.wait_for(lock, std::chrono::milliseconds(50), [this] { return has_rung_; });
    has_rung_ = false;
  }

 private:
  std::mutex mutex_;
  std::condition_variable rung_;
  bool has_rung_ = false;
};

struct Switchboard {
  explicit Switchboard(std::size_t ranks) : bells(ranks), links(ranks * ranks) {}
  Link& link(int from, int to) { return links[from * bells.size() + to]; }

  std::vector<Bell> bells;
  std::vector<Link> links;
};

class ThreadTransport final : public Transport {
 public:
  ThreadTransport(std::shared_ptr<Switchboard> board, int rank, int size)
      : Transport({.name = "threads", .rank = rank, .size = size}), board_(std::move(board)) {}
  ~ThreadTransport() override { abandon(); }

  void send(int to, Tag tag, const void* data, std::size_t bytes) override {
    Letter letter{{tag, bytes}, data, {}};
    if (bytes <= copied_bytes) {
      letter.copy.assign(static_cast<const char*>(data), static_cast<const char*>(data) + bytes);
      letter.original = nullptr;
    }
    Link& link = board_->link(traits().rank, to);
    {
      const std::lock_guard lock(link.mutex);
      if (link.is_closed) gone(to);
      link.letters.push_back(std::move(letter));
    }
    board_->bells[to].ring();
  }

  std::uint64_t sent(int to) override {
    Link& link = board_->link(traits().rank, to);
    const std::lock_guard lock(link.mutex);
    std::uint64_t count = link.taken;
    for (const Letter& letter : link.letters) {
      if (letter.original != nullptr && link.is_closed) gone(to);
      if (letter.original != nullptr) break;
      ++count;
    }
    return count;
  }

  std::optional<Envelope> peek(int from) override {
    Link& link = board_->link(from, traits().rank);
    const std::lock_guard lock(link.mutex);
    if (link.letters.empty() && !link.is_closed) return std::nullopt;
    return next_letter(link, from).envelope;
  }

  void take(int from, const Envelope& envelope, void* data, const Patience& /*patience*/) override {
    Link& link = board_->link(from, traits().rank);
    {
      const std::lock_guard lock(link.mutex);
      const Letter& letter = next_letter(link, from);
      if (data != nullptr) {
        std::memcpy(data, letter.original != nullptr ? letter.original : letter.copy.data(),
                    envelope.bytes);
      }
      link.letters.pop_front();
      ++link.taken;
    }
    if (envelope.bytes > copied_bytes) board_->bells[from].ring();
  }

  void idle(const Patience& /*patience*/) override { board_->bells[traits().rank].wait(); }

  void abandon() noexcept override {
    for (int peer = 0; peer < traits().size; ++peer) {
      for (Link* link : {&board_->link(traits().rank, peer), &board_->link(peer, traits().rank)}) {
        const std::lock_guard lock(link->mutex);
        link->is_closed = true;
      }
      board_->bells[peer].ring();
    }
  }

 private:
  [[noreturn]] void gone(int peer) const {
    throw CommunicationError(fmt::format(
        "rank {} has stopped, and rank {} still needs it; all ranks must make the same calls", peer,
        traits().rank));
  }

  /// The buffers of a rank that has stopped may be gone.
  const Letter& next_letter(const Link& link, int from) const {
    if (link.letters.empty() || (link.is_closed && link.letters.front().original != nullptr)) {
      gone(from);
    }
    return link.letters.front();
  }

  std::shared_ptr<Switchboard> board_;
};

}  // namespace

std::vector<std::unique_ptr<Transport>> make_thread_transports(int ranks) {
  const auto board = std::make_shared<Switchboard>(ranks);
  std::vector<std::unique_ptr<Transport>> transports;
  for (int rank = 0; rank < ranks; ++rank) {
    transports.push_back(std::make_unique<ThreadTransport>(board, rank, ranks));
  }
  return transports;
}

}  // namespace corbel::comm
