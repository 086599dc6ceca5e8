// The memory that arrays take.
#pragma once

#include <span>

#include "core/types.hpp"

namespace corbel {

template <class... Arrays>
Offset bytes_of(const Arrays&... arrays) {
  return (static_cast<Offset>(std::span(arrays).size_bytes()) + ...);
}

}  // namespace corbel
