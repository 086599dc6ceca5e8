// The threads of one dissection: their tasks and their scratch memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "core/interruption.hpp"
#include "core/parallel.hpp"
#include "core/types.hpp"

namespace corbel::dissection {

/// A thread's stack of scratch memory. Pages are reused, since touching new ones is slow.
class alignas(64) Stack {
 public:
  struct Top {
    std::size_t block = 0;
    std::size_t used = 0;
  };

  std::byte* push(std::size_t bytes);
  [[nodiscard]] Top top() const { return top_; }
  void pop_to(Top top) { top_ = top; }

 private:
  std::vector<Array<std::byte>> blocks_;
  Top top_;
};

class Team {
 public:
  explicit Team(int threads) : stacks_(std::max(threads, 1)) {}

  /// Calls `work`, and returns when it and all that it spawned have ended. Throws their first
  /// exception. The other members may be used only from within. One thread first calls `aside`.
  void run(const std::function<void()>& work, const std::function<void()>& aside = {});

  /// Has `work` done at some time before `run` returns.
  void spawn(const std::function<void()>& work);

  /// Calls `body(i)` for each i in [0, count), with the help of any idle threads.
  template <class Body>
  void for_each(Index count, const Body& body) {
    Interruption::poll();
    if (count > 1 && stacks_.size() > 1) {
      share(count, std::cref(body));
    } else {
      for (Index i = 0; i < count; ++i) body(i);
    }
  }

  Stack& stack() { return stacks_[omp_get_thread_num()]; }

 private:
  void share(Index count, const std::function<void(Index)>& body);

  std::vector<Stack> stacks_;
  FirstError error_;
};

/// Arrays on the calling thread's stack, which last as long as this object. Only the thread's
/// newest Scratch may be taken from.
class Scratch {
 public:
  explicit Scratch(Team& team) : stack_(&team.stack()), top_(stack_->top()) {}
  ~Scratch() { stack_->pop_to(top_); }
  Scratch(const Scratch&) = delete;
  Scratch(Scratch&&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  Scratch& operator=(Scratch&&) = delete;

  /// The elements are not initialized.
  template <class T>
  std::span<T> take(Offset count) {
    const auto size = static_cast<std::size_t>(count);
    return {static_cast<T*>(static_cast<void*>(stack_->push(size * sizeof(T)))), size};
  }

  template <class T>
  std::span<T> filled(Offset count, T value) {
    const std::span<T> array = take<T>(count);
    std::fill(array.begin(), array.end(), value);
    return array;
  }

 private:
  Stack* stack_;
  Stack::Top top_;
};

/// The least work of a chunk: tens of microseconds, well above the cost of handing a task over.
inline constexpr Offset least_work = 24000;

/// A division of [0, n) into ranges of vertices, each worth a task, whatever the thread count.
class Chunks {
 public:
  /// `work` counts the vertices and edges that a pass over all of the ranges visits.
  Chunks(Index n, Offset work)
      : n_(n), count_(static_cast<Index>(std::clamp<Offset>(work / least_work, 1, most_chunks))) {}

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index begin(Index chunk) const { return static_cast<Index>(n_ * chunk / count_); }
  [[nodiscard]] Index end(Index chunk) const { return begin(chunk + 1); }

  /// Calls `body(v)` for each v in [0, n).
  template <class Body>
  void for_each_vertex(Team& team, const Body& body) const {
    team.for_each(count_, [&](Index chunk) {
      const Index last = end(chunk);
      for (Index v = begin(chunk); v < last; ++v) body(v);
    });
  }

 private:
  static constexpr Offset most_chunks = 64;

  Offset n_;
  Index count_;
};

}  // namespace corbel::dissection
