#include "numeric/distributed/card.hpp"

#include <corbel/error.hpp>

#include "numeric/cuda/executor.hpp"

namespace corbel::distributed {

std::unique_ptr<Card> open_card(const ExecutorSettings& /*settings*/) {
  throw DeviceError("no GPU can be used: " + cuda::find_gpu().reason);
}

}  // namespace corbel::distributed
