// The ranks that hold the other rows of every vector, if there are any.
#pragma once

#include <functional>
#include <span>

#include "core/types.hpp"

namespace corbel {

/// All ranks make the same calls, and get the same bits. By default there is just this one.
struct Fellows {
  /// The first row that this rank holds.
  Index first_row = 0;
  /// Each replaces numbers by their sums, or their maxima, over the ranks.
  std::function<void(std::span<double>)> add = [](std::span<double> /*numbers*/) {};
  std::function<void(std::span<double>)> raise = add;

  [[nodiscard]] double most(double mine) const {
    raise({&mine, 1});
    return mine;
  }

  /// For double or std::complex<double>.
  template <class Number>
  void sum(std::span<Number> numbers) const {
    add({reinterpret_cast<double*>(numbers.data()), numbers.size_bytes() / sizeof(double)});
  }
};

}  // namespace corbel
