// Collective operations over some of a communicator's ranks, such as a grid's row.
//
// All communication happens inside `together`. Messages have no tags, so two ranks must start the
// operations that they share in the same order, whatever the groups; they may wait in any order.
// Sizes that do not match are an error, and empty messages are not sent.
#pragma once

#include <corbel/communicator.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "comm/message.hpp"

namespace corbel::comm {

/// Runs `body` on every rank. If it throws on any, at any point, the others are released from
/// whatever they wait for, and all throw the same Error: that of the lowest rank that failed by
/// itself. std::bad_alloc becomes MemoryError. Inside another `together` this only calls `body`.
/// Catch nothing inside but what all ranks are known to throw, as from `Group::agree`.
void together(const Communicator& communicator, const std::function<void()>& body);

/// While it lives, each message that passes through host memory is followed by a checksum, and one
/// that arrives damaged is a CommunicationError. All ranks must have one for the same operations.
class Sealing {
 public:
  explicit Sealing(const Communicator& communicator);
  Sealing(const Sealing&) = delete;
  Sealing& operator=(const Sealing&) = delete;
  ~Sealing();

 private:
  Endpoint& endpoint_;
  bool was_sealing_;
};

struct Transfer;

/// An operation under way. Declare it after its buffers: it uses them until `wait`, or until it is
/// destroyed or assigned to, which also end it.
class Request {
 public:
  Request() noexcept;
  explicit Request(std::unique_ptr<Transfer> transfer) noexcept;
  Request(Request&& other) noexcept;
  Request& operator=(Request&& other) noexcept;
  ~Request();

  /// Does nothing on an empty or finished request.
  void wait();

 private:
  std::unique_ptr<Transfer> transfer_;
};

/// A number that all ranks must have been given alike.
struct Named {
  std::string_view name;
  std::int64_t value;
};

/// Ranks are numbered within the group. Copies are cheap. Typed operations take counts of
/// elements, and the others bytes; neither has a limit.
class Group {
 public:
  /// Folds `bytes` of `from` into `into`, which holds what came from the earlier ranks.
  using Combine = std::function<void(void* into, const void* from, std::size_t bytes)>;

  /// All ranks.
  explicit Group(const Communicator& communicator);
  /// Those ranks of this group, in that order, this rank among them. Needs no communication.
  [[nodiscard]] Group subgroup(std::span<const int> members) const;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return static_cast<int>(members_->size()); }
  /// Their ranks in the communicator.
  [[nodiscard]] std::span<const int> members() const { return *members_; }

  /// Only the ranks named take part, each with one exchange that mirrors its part of this one.
  /// Messages between two ranks match in order. A rank may name itself.
  [[nodiscard]] Request start_exchange(std::span<const Outgoing> sends,
                                       std::span<const Incoming> receives, Place place = {}) const;
  void exchange(std::span<const Outgoing> sends, std::span<const Incoming> receives,
                Place place = {}) const {
    start_exchange(sends, receives, place).wait();
  }
  /// Moves operations under way along. Worth calling between long steps on the host.
  void progress() const;

  /// May wait until `to` receives.
  template <class T>
  void send(const T* data, std::size_t count, int to, Place place = {}) const {
    const Outgoing message{to, data, count * sizeof(T)};
    exchange({&message, 1}, {}, place);
  }
  template <class T>
  void receive(T* data, std::size_t count, int from, Place place = {}) const {
    const Incoming message{from, data, count * sizeof(T)};
    exchange({}, {&message, 1}, place);
  }
  /// `mine` and `theirs` must not overlap.
  template <class T>
  void swap(const T* mine, T* theirs, std::size_t count, int peer, Place place = {}) const {
    const Outgoing out{peer, mine, count * sizeof(T)};
    const Incoming in{peer, theirs, count * sizeof(T)};
    exchange({&out, 1}, {&in, 1}, place);
  }

  template <class T>
  void broadcast(T* data, std::size_t count, int root, Place place = {}) const {
    broadcast_bytes(data, count * sizeof(T), root, place);
  }
  /// A vector or string in host memory, whose size only the root knows.
  template <class Vector>
  void broadcast_vector(Vector& vector, int root) const {
    std::size_t size = vector.size();
    broadcast(&size, 1, root);
    vector.resize(size);
    broadcast(vector.data(), size, root);
  }
  /// The root may read its buffer meanwhile.
  template <class T>
  [[nodiscard]] Request start_broadcast(T* data, std::size_t count, int root,
                                        Place place = {}) const {
    return start_broadcast_bytes(data, count * sizeof(T), root, place);
  }

  /// `all` gets `count` elements from each rank, by rank. `mine` may be its own place in `all`.
  template <class T>
  void all_gather(const T* mine, T* all, std::size_t count, Place place = {}) const {
    all_gather_bytes(mine, all, count * sizeof(T), place);
  }
  /// One value from each rank.
  template <class T>
  [[nodiscard]] std::vector<T> all_gather(const T& mine) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> all(members_->size());
    all_gather(&mine, all.data(), 1);
    return all;
  }

  // Reductions work in place, on the host, in an order that depends only on the group's size, the
  // count and the root. All ranks get the same bits. `fold(a, b)` returns the combined element.

  /// Only the root's data change.
  template <class T, class Fold>
  void reduce(T* data, std::size_t count, int root, Fold fold, Place place = {}) const {
    reduce_bytes(data, count * sizeof(T), root, elementwise<T>(fold), place);
  }
  template <class T, class Fold>
  void all_reduce(T* data, std::size_t count, Fold fold, Place place = {}) const {
    all_reduce_bytes(data, count * sizeof(T), elementwise<T>(fold), place);
  }
  template <class T>
  void sum(T* data, std::size_t count, Place place = {}) const {
    all_reduce(data, count, std::plus<T>(), place);
  }

  void barrier() const;
  /// Runs `local`, which does not communicate. If it throws on any rank, all of the group throw
  /// the same Error, which they may catch and go on.
  void agree(const std::function<void()>& local) const;
  /// Throws an InputError on all of the group, naming the first number on which two ranks differ.
  void require_same(std::string_view routine, std::span<const Named> numbers) const;
  void require_same(std::string_view routine, std::initializer_list<Named> numbers) const {
    require_same(routine, std::span(numbers.begin(), numbers.size()));
  }

  void broadcast_bytes(void* data, std::size_t bytes, int root, Place place) const;
  [[nodiscard]] Request start_broadcast_bytes(void* data, std::size_t bytes, int root,
                                              Place place) const;
  void all_gather_bytes(const void* mine, void* all, std::size_t bytes, Place place) const;
  void reduce_bytes(void* data, std::size_t bytes, int root, const Combine& combine,
                    Place place) const;
  void all_reduce_bytes(void* data, std::size_t bytes, const Combine& combine, Place place) const;

 private:
  template <class T, class Fold>
  static Combine elementwise(Fold fold) {
    return [fold](void* into, const void* from, std::size_t bytes) {
      T* a = static_cast<T*>(into);
      const T* b = static_cast<const T*>(from);
      for (std::size_t i = 0; i < bytes / sizeof(T); ++i) a[i] = fold(a[i], b[i]);
    };
  }

  std::shared_ptr<Endpoint> endpoint_;
  std::shared_ptr<const std::vector<int>> members_;
  int rank_;
};

}  // namespace corbel::comm
