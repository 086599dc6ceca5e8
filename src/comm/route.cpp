#include "comm/route.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <limits>
#include <numeric>

#include <fmt/core.h>

#include "core/interruption.hpp"
#include "core/system.hpp"

namespace corbel::comm {
namespace {

/// What a rank sends in one round, unless that would make its messages shorter than the next.
constexpr std::size_t round_bytes = 4 << 20;
constexpr std::size_t least_message_bytes = 64 << 10;
constexpr Offset least_elements_per_thread = 1 << 16;

}  // namespace

void Route::require_places(Offset count) {
  constexpr Offset most = std::numeric_limits<Place>::max();
  if (count <= most) return;
  throw MemoryError(fmt::format(
      "one rank would hold {} entries, but {} are the most; give the matrix by rows, on more ranks",
      count, most));
}

Route::Route(Group group, std::vector<Array<Place>> near, int threads)
    : group_(std::move(group)), threads_(threads), near_{{}, std::move(near)} {
  count_ties();
}

Route::Route(Group group, Offset count, const std::function<Address(Offset)>& address_of,
             int threads)
    : group_(std::move(group)), threads_(threads) {
  require_places(count);
  const int ranks = group_.size();
  // Each thread's range of elements is counted, and then placed after those of the earlier ranges.
  const Offset grain = std::max(least_elements_per_thread, count / threads_ + 1);
  std::vector<std::vector<Offset>> next(threads_, std::vector<Offset>(ranks));
  const auto for_each_tie = [&](const auto& visit) {
    parallel_chunks(threads_, count, grain, [&](Offset begin, Offset end, int /*thread*/) {
      std::vector<Offset> slots = next[begin / grain];
      for (Offset k = begin; k < end; ++k) {
        const Address address = address_of(k);
        visit(k, address, slots[address.rank]++);
      }
      next[begin / grain] = std::move(slots);
    });
  };
  for_each_tie([](Offset /*k*/, Address /*address*/, Offset /*slot*/) {});
  near_.places.resize(ranks);
  std::vector<Array<Place>> theirs(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    Offset total = 0;
    for (std::vector<Offset>& slots : next) total += std::exchange(slots[rank], total);
    system::resize_large(near_.places[rank], total);
    system::resize_large(theirs[rank], total);
  }
  for_each_tie([&](Offset k, Address address, Offset slot) {
    near_.places[address.rank][slot] = static_cast<Place>(k);
    theirs[address.rank][slot] = static_cast<Place>(address.place);
  });
  count_ties();

  far_.places.resize(ranks);
  std::vector<Outgoing> sends;
  std::vector<Incoming> receives;
  for (int rank = 0; rank < ranks; ++rank) {
    Array<Place>& places = far_.places[rank];
    system::resize_large(places, far_.starts[rank + 1] - far_.starts[rank]);
    sends.push_back({rank, theirs[rank].data(), theirs[rank].size() * sizeof(Place)});
    receives.push_back({rank, places.data(), places.size() * sizeof(Place)});
  }
  group_.exchange(sends, receives);
}

void Route::count_ties() {
  near_.starts.assign(group_.size() + 1, 0);
  far_.starts = near_.starts;
  std::vector<Outgoing> sends;
  std::vector<Incoming> receives;
  for (int rank = 0; rank < group_.size(); ++rank) {
    near_.starts[rank + 1] = std::ssize(near_.places[rank]);
    sends.push_back({rank, &near_.starts[rank + 1], sizeof(Offset)});
    receives.push_back({rank, &far_.starts[rank + 1], sizeof(Offset)});
  }
  group_.exchange(sends, receives);
  for (Side* side : {&near_, &far_}) {
    std::partial_sum(side->starts.begin(), side->starts.end(), side->starts.begin());
  }
}

Offset Route::bytes() const {
  return (near_.starts.back() + (far_.places.empty() ? 0 : far_count())) * Offset{sizeof(Place)};
}

// A pair of ranks takes part in as many rounds as its own ties need, which both of them know.
void Route::run(const Side& from, const Side& to, std::size_t element_bytes, const Handler& pack,
                const Handler& unpack) const {
  const int ranks = group_.size();
  const auto step =
      static_cast<Offset>(std::max(round_bytes / ranks, least_message_bytes) / element_bytes + 1);
  Array<std::byte> out;
  Array<std::byte> in;
  for (Offset first = 0;; first += step) {
    const auto count_of = [&](const Side& side, int rank) {
      return std::clamp<Offset>(side.starts[rank + 1] - side.starts[rank] - first, 0, step);
    };
    const auto lay_out = [&]<class Message>(const Side& side, Array<std::byte>& buffer,
                                            std::vector<Message>& messages) {
      std::size_t bytes = 0;
      for (int rank = 0; rank < ranks; ++rank) bytes += count_of(side, rank) * element_bytes;
      buffer.resize(bytes);
      std::byte* next = buffer.data();
      for (int rank = 0; rank < ranks; ++rank) {
        if (count_of(side, rank) == 0) continue;
        messages.push_back({rank, next, count_of(side, rank) * element_bytes});
        next += messages.back().bytes;
      }
    };
    std::vector<Outgoing> sends;
    std::vector<Incoming> receives;
    lay_out(from, out, sends);
    lay_out(to, in, receives);
    if (sends.empty() && receives.empty()) return;

    std::byte* next = out.data();
    for (const Outgoing& message : sends) {
      pack(message.to, first, count_of(from, message.to), next);
      next += message.bytes;
    }
    group_.exchange(sends, receives);
    for (const Incoming& message : receives) {
      unpack(message.from, first, count_of(to, message.from),
             static_cast<std::byte*>(message.data));
    }
    Interruption::poll();
  }
}

}  // namespace corbel::comm
