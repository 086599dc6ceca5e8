// An array of offsets that takes 32 bits for each if all of them fit.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "core/types.hpp"

namespace corbel {

class OffsetArray {
 public:
  /// Makes room for `count` unset offsets, each of which will be from `none` to `largest`.
  void reset(Offset count, Offset largest) {
    const bool fit = largest <= std::numeric_limits<std::int32_t>::max();
    narrow_ = Array<std::int32_t>(fit ? count : 0);
    wide_ = Array<Offset>(fit ? 0 : count);
  }

  void set(Offset k, Offset value) {
    if (wide_.empty()) {
      narrow_[k] = static_cast<std::int32_t>(value);
    } else {
      wide_[k] = value;
    }
  }

  Offset operator[](Offset k) const { return wide_.empty() ? narrow_[k] : wide_[k]; }
  bool operator==(const OffsetArray&) const = default;

  [[nodiscard]] std::size_t size() const { return narrow_.size() + wide_.size(); }
  [[nodiscard]] Offset size_bytes() const {
    return static_cast<Offset>(narrow().size_bytes() + wide().size_bytes());
  }

  /// One of these two is empty.
  [[nodiscard]] std::span<const std::int32_t> narrow() const { return narrow_; }
  [[nodiscard]] std::span<const Offset> wide() const { return wide_; }

  [[nodiscard]] void* data() {
    return wide_.empty() ? static_cast<void*>(narrow_.data()) : wide_.data();
  }

 private:
  Array<std::int32_t> narrow_;
  Array<Offset> wide_;
};

}  // namespace corbel
