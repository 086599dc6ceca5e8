// A vector with no structure, to probe matrices with.
#pragma once

#include <random>

#include "solver/host_operator.hpp"

namespace corbel {

/// Fixed, so that results repeat. The standard defines this generator's numbers exactly.
template <class T>
HostVector<T> scattered_vector(Index n, Index first_row = 0) {
  std::minstd_rand generator;
  generator.discard(1 + first_row);
  HostVector<T> v(n);
  for (auto& entry : v)
    entry = 2.0 * static_cast<double>(generator()) / std::minstd_rand::max() - 1;
  return v;
}

}  // namespace corbel
