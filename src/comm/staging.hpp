// Host buffers through which device data pass.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace corbel::comm {

class Staging {
 public:
  /// Room for at most one part of a message: pinned where that pays, and while the pool lasts.
  std::shared_ptr<void> borrow(std::size_t bytes);

 private:
  std::vector<std::shared_ptr<void>> pinned_;  ///< free where nobody else holds them
};

}  // namespace corbel::comm
