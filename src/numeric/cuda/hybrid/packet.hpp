// Arrays laid end to end in host memory, so that one copy takes them all to the device.
#pragma once

#include <cstddef>
#include <span>

#include "symbolic/schedule/panel.hpp"

namespace corbel::cuda {

/// Where an array of `Element` starts in a packet.
template <class Element>
struct Packed {
  Offset start = 0;

  [[nodiscard]] Element* in(std::byte* packet) const {
    return reinterpret_cast<Element*>(packet + start);
  }
};

class Packet {
 public:
  /// Suits every scalar.
  static constexpr Offset alignment = 16;

  void reserve(Offset bytes) { bytes_.reserve(bytes); }

  template <class Vector>
  Packed<typename Vector::value_type> add(const Vector& array) {
    const Offset start = schedule::round_up(size(), alignment);
    const auto added = std::as_bytes(std::span(array));
    bytes_.resize(start, std::byte{0});
    bytes_.resize(start + added.size());
    std::ranges::copy(added, bytes_.data() + start);
    return {start};
  }

  [[nodiscard]] std::byte* data() { return bytes_.data(); }
  [[nodiscard]] const std::byte* data() const { return bytes_.data(); }
  [[nodiscard]] Offset size() const { return std::ssize(bytes_); }

 private:
  Array<std::byte> bytes_;
};

}  // namespace corbel::cuda
