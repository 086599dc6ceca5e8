// Host memory that is counted against a limit.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

#include "core/types.hpp"

namespace corbel::cpu {

/// Hands out memory and keeps count. Threads may share one.
class MemoryBudget {
 public:
  /// A limit of 0 is none.
  explicit MemoryBudget(Offset limit) : limit_(limit) {}

  /// Unset and aligned for any vector instruction. Throws MemoryError.
  [[nodiscard]] void* allocate(std::size_t bytes);
  void release(void* memory, std::size_t bytes) noexcept;

  [[nodiscard]] Offset peak() const { return peak_; }

 private:
  Offset limit_;
  std::atomic<Offset> held_ = 0;
  std::atomic<Offset> peak_ = 0;
};

/// An array of unset values. It must not outlive its budget.
template <class T>
class Buffer {
 public:
  /// Makes room for `count` values. The contents are lost if that needs new memory.
  T* reserve(MemoryBudget& budget, Offset count) {
    if (count > capacity()) {
      release();
      const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
      data_ = {static_cast<T*>(budget.allocate(bytes)), Release{&budget, bytes}};
    }
    return data();
  }
  void release() { data_.reset(); }

  [[nodiscard]] T* data() const { return data_.get(); }
  [[nodiscard]] T& operator[](Offset i) const { return data_.get()[i]; }
  [[nodiscard]] Offset capacity() const {
    return data_ ? static_cast<Offset>(data_.get_deleter().bytes / sizeof(T)) : 0;
  }

 private:
  struct Release {
    MemoryBudget* budget;
    std::size_t bytes;
    void operator()(T* memory) const { budget->release(memory, bytes); }
  };
  std::unique_ptr<T, Release> data_{nullptr, Release{nullptr, 0}};
};

/// Hands out consecutive arrays from chunks that it keeps, so that a second round of the same
/// requests allocates nothing.
template <class T>
class Arena {
 public:
  /// Forgets every array. The first chunk holds at least `expected` values.
  void restart(MemoryBudget& budget, Offset expected) {
    if (chunks_.empty()) chunks_.emplace_back();
    chunks_[0].reserve(budget, expected);
    current_ = 0;
    used_ = 0;
    passed_ = 0;
  }

  T* take(MemoryBudget& budget, Offset count) {
    if (used_ + count > chunks_[current_].capacity()) {
      if (current_ + 1 == chunks_.size()) chunks_.emplace_back();
      passed_ += chunks_[current_].capacity();
      Buffer<T>& next = chunks_[current_ + 1];
      if (next.capacity() < count) next.reserve(budget, count + (count + passed_) / growth_divisor);
      ++current_;
      used_ = 0;
    }
    used_ += count;
    return chunks_[current_].data() + (used_ - count);
  }

  /// Shortens the last array.
  void give_back(Offset count) { used_ -= count; }

 private:
  /// Growing by an eighth keeps both the number of chunks and the unused memory small.
  static constexpr Offset growth_divisor = 8;

  std::vector<Buffer<T>> chunks_;
  std::size_t current_ = 0;
  Offset used_ = 0;    ///< of the current chunk
  Offset passed_ = 0;  ///< the capacity of the chunks before it
};

}  // namespace corbel::cpu
