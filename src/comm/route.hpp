// A fixed way between the elements of two arrays, each of which is spread over the ranks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "comm/group.hpp"
#include "core/parallel.hpp"

namespace corbel::comm {

/// Ties elements of a *near* array to elements of a *far* one, on any rank. All that is not a query
/// is collective. Data travel in rounds, so the buffers stay small.
class Route {
 public:
  /// In one rank's part of an array.
  using Place = std::uint32_t;
  struct Address {
    int rank;
    Offset place;
  };

  /// Ties each of `count` near elements to one far element.
  Route(Group group, Offset count, const std::function<Address(Offset)>& address_of, int threads);
  /// `near[r]` are the elements for rank r, whose far array is all that it gets, by rank.
  Route(Group group, std::vector<Array<Place>> near, int threads);

  /// Throws MemoryError if a rank's array has too many elements for a Place.
  static void require_places(Offset count);

  /// The ties that end on this rank.
  [[nodiscard]] Offset far_count() const { return far_.starts.back(); }
  [[nodiscard]] Offset bytes() const;

  /// From near to far, `width` values an element: `read(place, E*)`, `write(place, const E*)`.
  template <class E, class Read, class Write>
  void send(int width, Read&& read, Write&& write) const {
    move<E>(near_, far_, width, read, write);
  }
  /// The other way.
  template <class E, class Read, class Write>
  void fetch(int width, Read&& read, Write&& write) const {
    move<E>(far_, near_, width, read, write);
  }

  template <class E>
  void send(const E* near, E* far) const {
    copy(near_, far_, near, far);
  }
  template <class E>
  void fetch(const E* far, E* near) const {
    copy(far_, near_, far, near);
  }

 private:
  struct Side {
    std::vector<Offset> starts;        ///< rank -> its range of the ties
    std::vector<Array<Place>> places;  ///< by rank; empty if they are the ties' own numbers
  };
  /// Works on `count` of the ties to a rank, from the `first`, whose values lie in `buffer`.
  using Handler = std::function<void(int rank, Offset first, Offset count, std::byte* buffer)>;

  void count_ties();
  void run(const Side& from, const Side& to, std::size_t element_bytes, const Handler& pack,
           const Handler& unpack) const;

  template <class E, class Visit>
  Handler visiting(const Side& side, int width, Visit& visit) const {
    return [&side, &visit, width, this](int rank, Offset first, Offset count, std::byte* buffer) {
      constexpr Offset grain = 1 << 14;
      const Place* places = side.places.empty() ? nullptr : side.places[rank].data() + first;
      const Offset start = side.starts[rank] + first;
      parallel_for(threads_, count, grain, [&](Offset k) {
        visit(places != nullptr ? places[k] : start + k, reinterpret_cast<E*>(buffer) + k * width);
      });
    };
  }

  template <class E, class Read, class Write>
  void move(const Side& from, const Side& to, int width, Read& read, Write& write) const {
    run(from, to, width * sizeof(E), visiting<E>(from, width, read), visiting<E>(to, width, write));
  }

  template <class E>
  void copy(const Side& from, const Side& to, const E* source, E* target) const {
    const auto read = [source](Offset place, E* value) { *value = source[place]; };
    const auto write = [target](Offset place, const E* value) { target[place] = *value; };
    move<E>(from, to, 1, read, write);
  }

  Group group_;
  int threads_;
  Side near_;
  Side far_;
};

}  // namespace corbel::comm
