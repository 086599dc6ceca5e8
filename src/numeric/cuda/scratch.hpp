// One piece of device memory that each phase borrows in turn, so that their needs do not add up.
#pragma once

#include <cstddef>

#include "numeric/cuda/context.hpp"

namespace corbel::cuda {

class Scratch {
 public:
  explicit Scratch(Context& context) : bytes_(context) {}

  /// Every call takes back what earlier calls lent; work that is already enqueued may still use it.
  template <class T>
  T* borrow(Offset count) {
    return reinterpret_cast<T*>(bytes_.reserve(count * sizeof(T)));
  }

  template <class First, class Second>
  std::pair<First*, Second*> borrow(Offset first_count, Offset second_count) {
    const std::size_t gap = (first_count * sizeof(First) + alignment - 1) / alignment * alignment;
    std::byte* bytes = bytes_.reserve(gap + second_count * sizeof(Second));
    return {reinterpret_cast<First*>(bytes), reinterpret_cast<Second*>(bytes + gap)};
  }

 private:
  static constexpr std::size_t alignment = 256;

  Buffer<std::byte> bytes_;
};

}  // namespace corbel::cuda
