// From the values that the ranks give to those of the crosses that they keep.
#pragma once

#include <span>

#include "core/system.hpp"
#include "distributed/input.hpp"

namespace corbel::distributed {

/// Collective. Throws InputError on all ranks unless each has a value for each entry that it gave.
template <class T>
void agree_on_count(const comm::Group& group, const Input& input, std::span<const T> given) {
  group.agree([&] { check_value_count(input.given_entries, given.data(), given.size()); });
}

/// The caller's values, once they have reached the crosses and are in pattern order. Making it is
/// collective.
template <class T>
class Delivered {
 public:
  Delivered(const Input& input, std::span<const T> given, const Settings& settings) {
    HostValues<T> downloaded;
    given = downloaded.as_given(given, settings);
    system::resize_large(arrived_, input.delivery.far_count());
    input.delivery.send(given.data(), arrived_.data());
    values_ = ordered_.in_pattern_order(input.arrival, arrived_, settings);
    if (values_.data() != arrived_.data()) arrived_ = Array<T>();
  }

  [[nodiscard]] std::span<const T> values() const { return values_; }

 private:
  Array<T> arrived_;
  HostValues<T> ordered_;
  std::span<const T> values_;
};

}  // namespace corbel::distributed
